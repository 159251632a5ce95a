import type { V1Deployment } from "@kubernetes/client-node";
import { POD, type Stored } from "../api/kinds";
import { selectorText } from "../api/label-selector";
import type { KubeReader } from "./client";
import { blockerOf, isRolledOut, lastContainerFailure, newestFirst, trueCondition } from "../api/object-status";
import { latestWarning } from "./event";

/** Returns why the rollout is incomplete, or undefined once every replica is updated and available. */
export async function rolloutBlocker(
  client: KubeReader,
  deployment: Stored<V1Deployment>,
): Promise<string | undefined> {
  if (isRolledOut(deployment)) return undefined;
  const { metadata, spec, status } = deployment;
  const refusal = status?.conditions?.find(({ type }) => type === "ReplicaFailure")?.message;
  const progress = `${status?.availableReplicas ?? 0} of ${spec!.replicas} replicas are available`;
  return `Deployment ${metadata.name}: ${refusal ?? (await podBlocker(client, deployment)) ?? progress}`;
}

async function podBlocker(client: KubeReader, { metadata, spec }: Stored<V1Deployment>): Promise<string | undefined> {
  const labelSelector = selectorText(spec!.selector.matchLabels!);
  const pods = await client.list(POD, { namespace: metadata.namespace, labelSelector });
  const pod = newestFirst(pods).find(
    ({ metadata, status }) => !metadata.deletionTimestamp && !trueCondition(status, "Ready"),
  );
  if (!pod) return undefined;
  const crash = lastContainerFailure(pod);
  const reason = crash
    ? `exited with code ${crash.exitCode} (${crash.reason}): ${summariseLog(crash.message)}`
    : (blockerOf(pod.status!) ?? (await latestWarning(client, pod.metadata)));
  return reason && `pod ${pod.metadata.name}: ${reason}`;
}

/** Returns the end of a container's log on one line, without stack frames. */
function summariseLog(log = ""): string {
  return log
    .split("\n")
    .filter((line) => !/^\s+(at |\.\.\. )/.test(line))
    .join(" ")
    .trim()
    .slice(-600);
}
