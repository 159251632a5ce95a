import type { ApplicationSpec } from "../../../api/spark-application/spec";

/** A missing version part counts as the newest: no version means the newest Spark, and "3" means the newest 3.x. */
export function sparkIsAtLeast(spec: Pick<ApplicationSpec, "sparkVersion">, major: number, minor = 0): boolean {
  const match = /^v?(\d+)(?:\.(\d+))?/.exec(spec.sparkVersion ?? "");
  if (!match) return true;
  return Number(match[1]) === major ? Number(match[2] ?? Infinity) >= minor : Number(match[1]) > major;
}
