// Tells a Deployment that is rolling out from one that is stuck.
import type { V1Deployment, V1Pod } from "@kubernetes/client-node";
import type { Stored } from "../../api/kinds";
import { blockerOf, isRolledOut, lastContainerFailure, trueCondition } from "../../api/object-status";
import { CANNOT_START, PATIENCE_MS } from "./verdict";

/** A new pod is unschedulable for a moment while its claim is bound. */
const SCHEDULING_PATIENCE_MS = 30_000;

function hasFailed(pod: Stored<V1Pod>): boolean {
  return lastContainerFailure(pod) !== undefined || CANNOT_START.test(blockerOf(pod.status!) ?? "");
}

function lastProgress({ metadata, status }: Stored<V1Deployment>, waiting: readonly Stored<V1Pod>[]): number {
  const times = [
    metadata.creationTimestamp,
    ...(status?.conditions ?? []).map(({ lastUpdateTime }) => lastUpdateTime),
    ...waiting.map((pod) => pod.metadata.creationTimestamp),
  ];
  return Math.max(...times.flatMap((time) => (time ? Date.parse(time) : [])));
}

function hasGivenUp({ status }: Stored<V1Deployment>): boolean {
  const isOverdue = status?.conditions?.some(({ reason }) => reason === "ProgressDeadlineExceeded");
  return isOverdue || trueCondition(status, "ReplicaFailure") !== undefined;
}

/** Without the right to list the pods, pass none: a failing pod is then noticed only when its time is up. */
export function isStuck(deployment: Stored<V1Deployment>, pods: readonly Stored<V1Pod>[], now: number): boolean {
  const { metadata, status = {} } = deployment;
  // After an edit, the conditions are still those of the earlier spec.
  if (isRolledOut(deployment) || (status.observedGeneration ?? 0) < metadata.generation!) return false;
  const waiting = pods.filter(isStarting);
  if (hasGivenUp(deployment) || waiting.some(hasFailed)) return true;
  // While another replica serves, an autoscaler gets the time to add a node.
  const isUrgent = !status.availableReplicas && waiting.some((pod) => !pod.spec!.nodeName);
  return now - lastProgress(deployment, waiting) > (isUrgent ? SCHEDULING_PATIENCE_MS : PATIENCE_MS);
}

/** An evicted pod stays listed, although its ReplicaSet has replaced it. */
function isStarting({ metadata, status }: Stored<V1Pod>): boolean {
  const hasEnded = status?.phase === "Failed" || status?.phase === "Succeeded";
  return !metadata.deletionTimestamp && !hasEnded && !trueCondition(status, "Ready");
}

const REMEDIES: [cause: RegExp, remedy: (key: string, target: string) => string][] = [
  // Kubernetes waits ever longer between its tries to create a refused pod, up to a quarter of an hour.
  [
    /exceeded quota/,
    (key, target) =>
      `raise the namespace's ResourceQuota and run \`kubectl rollout restart ${target}\`, or lower ${key}`,
  ],
  [/failed quota/, (key) => `set what the ResourceQuota asks for in ${key}`],
  [/OOMKilled/, (key) => `raise the memory limit in ${key}`],
  [/usage per (Container|Pod)|limit to request ratio/, (key) => `fit ${key} to the namespace's LimitRange`],
  [/Insufficient /, (key) => `add a node, or lower ${key}`],
  [/Image/, () => "correct the image's name, or give the pods a pull secret for its registry"],
  [/not found/, () => "restore that object. `pulumi up` restores those that the stack declares"],
];

/** `resourcesKey` is the setting that holds the pods' requests and limits. */
export function rolloutRemedy({ metadata }: Stored<V1Deployment>, cause: string, resourcesKey: string): string {
  const remedy = REMEDIES.find(([pattern]) => pattern.test(cause))?.[1];
  const target = `deployment/${metadata.name} --namespace ${metadata.namespace}`;
  return (
    remedy?.(resourcesKey, target) ??
    `run \`pulumi up\` to undo manual edits. For more, see \`kubectl describe ${target}\` and \`kubectl logs ${target}\``
  );
}
