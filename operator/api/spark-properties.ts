/** Spark's default `spark.redaction.regex`, which ignores case: the names whose values it hides. */
export const SPARK_REDACTION = "secret|password|token|access[._]?key";

/** A property's truth as Spark reads it. Undefined if it is unset, or neither true nor false. */
export function parseFlag(value: string | undefined): boolean | undefined {
  const word = value?.trim().toLowerCase();
  return word === "true" || word === "false" ? word === "true" : undefined;
}
