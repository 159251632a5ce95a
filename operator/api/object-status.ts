// Helpers that read the status of Kubernetes' own objects. Set-up scripts bundle this file, so it must not import zod.
import type { V1ContainerStateTerminated, V1ContainerStatus, V1Deployment, V1PodStatus } from "@kubernetes/client-node";
import { byAge, type Stored, type StoredMeta, type Wire } from "./kinds";

const ORDINARY_WAITS = ["ContainerCreating", "PodInitializing"];

export type PodStatus = Wire<V1PodStatus>;

/** Returns why a pod does not start or keep running, as the scheduler or the kubelet reports it. */
export function blockerOf({
  conditions,
  initContainerStatuses = [],
  containerStatuses = [],
}: PodStatus): string | undefined {
  const unscheduled = conditions?.find(({ type, status }) => type === "PodScheduled" && status === "False");
  if (unscheduled) return joinMessageParts(unscheduled.reason, unscheduled.message);
  const waiting = [...initContainerStatuses, ...containerStatuses].find(isStuck)?.state?.waiting;
  return waiting && joinMessageParts(waiting.reason, waiting.message);
}

function isStuck({ state }: Wire<V1ContainerStatus>): boolean {
  return state?.waiting?.reason !== undefined && !ORDINARY_WAITS.includes(state.waiting.reason);
}

/** Returns how a container last failed, if one of the pod's containers has failed. */
export function lastContainerFailure({ status }: { status?: PodStatus }): Wire<V1ContainerStateTerminated> | undefined {
  return [...(status?.containerStatuses ?? []), ...(status?.initContainerStatuses ?? [])]
    .map(({ state, lastState }) => state?.terminated ?? lastState?.terminated)
    .find((exit) => exit?.exitCode);
}

export function joinMessageParts(...parts: (string | undefined)[]): string {
  return parts.filter(Boolean).join(": ");
}

/** Returns the condition of this type, if its status is `True`. */
export function trueCondition<Condition extends { type: string; status: string }>(
  status: { conditions?: Condition[] } | undefined,
  type: string,
): Condition | undefined {
  return status?.conditions?.find((each) => each.type === type && each.status === "True");
}

export function newestFirst<Item extends { metadata: StoredMeta }>(objects: readonly Item[]): Item[] {
  return objects.toSorted((left, right) => byAge(right, left));
}

export function isRolledOut({ metadata, spec, status = {} }: Stored<V1Deployment>): boolean {
  const { observedGeneration = 0, replicas = 0, updatedReplicas = 0, availableReplicas = 0 } = status;
  return (
    observedGeneration >= metadata.generation! &&
    [replicas, updatedReplicas, availableReplicas].every((count) => count === spec!.replicas)
  );
}
