import type { ApplicationSpec } from "../../api/spark-application/spec";

/**
 * The version for a spec that names none. It does not follow Spark's releases, because such a spec may run any image,
 * and later versions restrict the pods in ways that would break jobs that run today.
 */
const ASSUMED = { major: 4, minor: 1 };

/** No version and "4" both mean Spark 4.1, and "3" means the last 3.x. */
export function sparkIsAtLeast(spec: Pick<ApplicationSpec, "sparkVersion">, major: number, minor = 0): boolean {
  const match = /^v?(\d+)(?:\.(\d+))?/.exec(spec.sparkVersion ?? "");
  const ownMajor = Number(match?.[1] ?? ASSUMED.major);
  const ownMinor = Number(match?.[2] ?? (ownMajor === ASSUMED.major ? ASSUMED.minor : Infinity));
  return ownMajor === major ? ownMinor >= minor : ownMajor > major;
}
