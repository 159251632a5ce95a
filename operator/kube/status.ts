import type { V1ContainerStateTerminated, V1ContainerStatus, V1PodStatus } from "@kubernetes/client-node";
import { byAge, EVENT, type StoredMeta, type Wire } from "../api/kinds";
import type { KubeClient } from "./client";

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

/** Returns the newest Warning event about an object, as `reason: message`. */
export async function latestWarning(client: KubeClient, { namespace, uid }: StoredMeta): Promise<string | undefined> {
  const events = await client.list(EVENT, { namespace, fieldSelector: `involvedObject.uid=${uid},type=Warning` });
  const times = events.map((event) => Date.parse(event.lastTimestamp ?? event.metadata.creationTimestamp!));
  const latest = events[times.lastIndexOf(Math.max(...times))];
  return latest && `${latest.reason}: ${latest.message}`;
}

export function newestFirst<Item extends { metadata: StoredMeta }>(objects: readonly Item[]): Item[] {
  return objects.toSorted((left, right) => byAge(right, left));
}
