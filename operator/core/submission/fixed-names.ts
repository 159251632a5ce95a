// Warns of names that the user has fixed, although each run or each executor needs one of its own.
import { labelsOf } from "../../api/labels";
import type { Role } from "../../api/spark-application/role";
import type { ApplicationSpec } from "../../api/spark-application/spec";
import type { Context } from "./context";
import type { Executors } from "./executor-template";
import type { SparkConf } from "./spark-conf";

const EACH_RUN = "run of the schedule";
const DRIVER_POD_NAME = "spark.kubernetes.driver.pod.name";
const EXECUTOR_POD_PREFIX = "spark.kubernetes.executor.podNamePrefix";

export function warnOfFixedNames({ application, conf }: Context, { initialCount }: Executors): void {
  const mostExecutors = conf.flag("spark.dynamicAllocation.enabled")
    ? Number(conf.get("spark.dynamicAllocation.maxExecutors") ?? Infinity)
    : initialCount;
  const isScheduled = application.metadata.labels?.[labelsOf(application).scheduleName] !== undefined;
  for (const key of fixedClaimKeys(conf, "executor")) {
    if (mostExecutors > 1 && !conf.get(key)!.includes("SPARK_EXECUTOR_ID")) conf.warn(key, claimRemedy("executor"));
    else if (isScheduled) conf.warn(key, claimRemedy(EACH_RUN));
  }
  if (isScheduled) warnOfNamesInEveryRun(application.spec, conf);
}

function warnOfNamesInEveryRun(spec: ApplicationSpec, conf: SparkConf): void {
  for (const key of fixedClaimKeys(conf, "driver")) conf.warn(key, claimRemedy(EACH_RUN));
  // The property itself is always set by now, to the default name if the user chose none.
  if (spec.driver.podName || spec.sparkConf?.[DRIVER_POD_NAME])
    conf.warn(
      DRIVER_POD_NAME,
      "is the same for each run of the schedule, so a run fails while an earlier one is kept: remove it",
    );
  if (conf.has(EXECUTOR_POD_PREFIX))
    conf.warn(
      EXECUTOR_POD_PREFIX,
      "is the same for each run of the schedule, so executors fail while an earlier run's exist: remove it",
    );
}

function claimRemedy(user: string): string {
  return `names a claim that each ${user} creates, so all but the first fail: use OnDemand, or remove options.storageClass to mount an existing claim`;
}

/** Returns the claimName properties of the claims that are created for a role, and whose names are not generated. */
function fixedClaimKeys(conf: SparkConf, role: Role): string[] {
  const root = `spark.kubernetes.${role}.volumes.persistentVolumeClaim.`;
  return conf
    .withPrefix(root)
    .filter(([key, name]) => key.endsWith(".options.claimName") && !name.includes("OnDemand"))
    .map(([key]) => root + key)
    .filter((key) => ["storageClass", "sizeLimit"].every((option) => conf.has(key.replace(/claimName$/, option))));
}
