/** Spark's default `spark.redaction.regex`. Spark hides the values of properties whose names match it in any case. */
export const SPARK_REDACTION = "secret|password|token|access[._]?key";

/** Parses a boolean property as Spark does. Returns undefined if the value is unset, or is neither true nor false. */
export function parseFlag(value: string | undefined): boolean | undefined {
  const word = value?.trim().toLowerCase();
  return word === "true" || word === "false" ? word === "true" : undefined;
}
