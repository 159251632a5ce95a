import type { Kind } from "../../api/kinds";
import { derivedName } from "../../api/names";
import type { Application } from "../../api/spark-application/kind";

export const VOLCANO = "volcano";
export const YUNIKORN = "yunikorn";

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

/** Returns the kind and name of the application's PodGroup, if its scheduler uses one. The name matches Kubeflow's. */
export function podGroupOf({
  metadata,
  spec: { batchScheduler },
}: Application): { kind: Kind; name: string } | undefined {
  const kind = batchScheduler ? groupKindOf(batchScheduler) : undefined;
  return (
    kind && { kind, name: derivedName(batchScheduler === VOLCANO ? `spark-${metadata.name}` : metadata.name, "pg") }
  );
}
