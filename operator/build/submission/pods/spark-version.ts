import type { ApplicationSpec } from "../../../api/spark-application/spec";

/** What the version leaves open counts as the newest: no version is the newest Spark, and "3" the newest 3.x. */
export function sparkIsAtLeast(spec: Pick<ApplicationSpec, "sparkVersion">, major: number, minor = 0): boolean {
  const match = /^v?(\d+)(?:\.(\d+))?/.exec(spec.sparkVersion ?? "");
  if (!match) return true;
  return Number(match[1]) === major ? Number(match[2] ?? Infinity) >= minor : Number(match[1]) > major;
}
