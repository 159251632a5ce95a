import type { Kind } from "../../api/kinds";
import { derivedName } from "../../api/names";
import type { Application } from "../../api/spark-application/kind";
import type { ApplicationSpec } from "../../api/spark-application/spec";
import { splitList } from "./spark-conf";

export const VOLCANO = "volcano";
export const YUNIKORN = "yunikorn";
export const VOLCANO_STEP = "org.apache.spark.deploy.k8s.features.VolcanoFeatureStep";

const VOLCANO_GROUP: Kind = { apiVersion: "scheduling.volcano.sh/v1beta1", kind: "PodGroup", plural: "podgroups" };
const PLUGINS_GROUP: Kind = { apiVersion: "scheduling.x-k8s.io/v1alpha1", kind: "PodGroup", plural: "podgroups" };

/** Any scheduler other than Volcano and YuniKorn is assumed to run the coscheduling plugin of scheduler-plugins. */
function groupKindOf(scheduler: string): Kind | undefined {
  if (scheduler === YUNIKORN) return undefined;
  return scheduler === VOLCANO ? VOLCANO_GROUP : PLUGINS_GROUP;
}

export function groupKindsOf(schedulers: readonly string[]): Kind[] {
  return [...new Set(schedulers.flatMap((name) => groupKindOf(name) ?? []))];
}

/** Returns the application's batch scheduler. Spark's own way to ask for Volcano, a feature step, counts too. */
export function batchSchedulerOf({ batchScheduler, sparkConf }: ApplicationSpec): string | undefined {
  const steps = splitList(sparkConf?.["spark.kubernetes.driver.pod.featureSteps"]);
  return batchScheduler || (steps.includes(VOLCANO_STEP) ? VOLCANO : undefined);
}

/** Returns the kind and name of the application's PodGroup, if its scheduler uses one. The name matches Kubeflow's. */
export function podGroupOf({ metadata, spec }: Application): { kind: Kind; name: string } | undefined {
  const batchScheduler = batchSchedulerOf(spec);
  const kind = batchScheduler ? groupKindOf(batchScheduler) : undefined;
  return (
    kind && { kind, name: derivedName(batchScheduler === VOLCANO ? `spark-${metadata.name}` : metadata.name, "pg") }
  );
}
