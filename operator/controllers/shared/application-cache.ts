import type { OperatorSettings } from "../../api/install/settings";
import { SPARK_APPLICATION, type StoredApplication } from "../../api/spark-application/kind";
import { stateOf, type ApplicationStatus } from "../../api/spark-application/status";
import { attemptsOf, type AttemptUsage } from "../../core/totals";
import type { ApplicationMetrics, GaugeSample } from "./application-metrics";
import { ResourceCache, type Summary } from "../../runtime/resource-cache";

/** This holds about 10,000 ordinary applications. */
const BUDGET = 2 ** 25;

interface ApplicationSummary {
  readonly status?: Pick<ApplicationStatus, "applicationState" | "shard">;
  readonly attempts: readonly AttemptUsage[];
  readonly sample: GaugeSample;
}

export type ApplicationView = Summary & ApplicationSummary;
export type ApplicationCache = ResourceCache<StoredApplication, ApplicationSummary>;

/** Returns the cache that the application and schedule controllers share. */
export function applicationCache(
  { groupPrefix, usageTotals }: OperatorSettings,
  namespaces: readonly string[] | undefined,
  metrics: ApplicationMetrics,
): ApplicationCache {
  const summarise = (application: StoredApplication): ApplicationSummary => ({
    status: application.status && {
      applicationState: { state: stateOf(application.status) },
      shard: application.status.shard,
    },
    attempts: usageTotals ? attemptsOf({ ...application, groupPrefix }) : [],
    sample: metrics.sampleOf(application),
  });
  return new ResourceCache({
    kind: SPARK_APPLICATION,
    groupPrefix,
    namespaces,
    isReadByNamespace: true,
    budget: BUDGET,
    summarise,
  });
}
