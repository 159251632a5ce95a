import type { V1Pod, V1PodDisruptionBudget } from "@kubernetes/client-node";
import { labelsOf, SPARK_LABELS } from "../../api/labels";
import { childMetadata } from "./child-metadata";
import type { Context } from "./context";

/** Keeps a drain from evicting the driver, if the application asks for that. */
export function driverBudget(context: Context, pod: V1Pod): V1PodDisruptionBudget | undefined {
  if (!context.application.spec.driverPodDisruptionBudget) return undefined;
  const matchLabels = {
    [labelsOf(context.application).submissionId]: context.submissionId,
    [SPARK_LABELS.role]: "driver",
  };
  return {
    metadata: childMetadata(context, pod.metadata!.name!),
    spec: { minAvailable: 1, selector: { matchLabels } },
  };
}
