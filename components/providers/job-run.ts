// Runs a Job once. A Job's template is immutable and a finished Job never restarts, so each run creates a new Job.
import type { V1Job, V1JobSpec, V1Pod } from "@kubernetes/client-node";
import { withDefaults } from "../../operator/api/container-resources";
import { JOB, POD, type KubeObject, type Stored } from "../../operator/api/kinds";
import { labelsOf } from "../../operator/api/labels";
import { mergeTrees } from "../../operator/api/tree";
import { ignoreNotFound, messageOf } from "../../operator/kube/api-error";
import { pathOf, type KubeClient } from "../../operator/kube/client";
import { latestWarning } from "../../operator/kube/event";
import { readAdoptable } from "../../operator/kube/object-set";
import {
  blockerOf,
  joinMessageParts,
  lastContainerFailure,
  newestFirst,
  trueCondition,
} from "../../operator/api/object-status";
import { waitUntil } from "../../operator/kube/wait-until";
import { logOf } from "./job-log";

/** The annotation on a Job that holds a hash of all the inputs of its run. */
const RUN_ANNOTATION = "sparkoperator.k8s.io/setup-run";

/** Nothing says what a user's script needs, so it gets these only where a ResourceQuota refuses a pod without any. */
const DEFAULT_RESOURCES = { requests: { cpu: "50m", memory: "128Mi" }, limits: { cpu: "1", memory: "1Gi" } };
const NEEDS_RESOURCES = /^FailedCreate: .*failed quota: .*must specify/;

export interface Run {
  readonly job: KubeObject;
  readonly id: string;
  readonly owner: string;
  readonly timeoutSeconds: number;
}

export interface Failure {
  readonly message: string;
  /** The pod's raw log, in which secrets are not yet redacted. */
  readonly log: string;
}

const titleOf = ({ job }: Run): string => `Job ${job.metadata.namespace}/${job.metadata.name}`;

/**
 * Returns why a Job failed. FailureTarget is checked first, because it is set while the pods and their logs still
 * exist.
 */
function failureOf({ status }: Stored<V1Job>): string | undefined {
  const found = trueCondition(status, "FailureTarget") ?? trueCondition(status, "Failed");
  return found && joinMessageParts(found.reason, found.message);
}

/** Returns the Job's pods, newest first. */
async function podsOf(client: KubeClient, { metadata: { namespace, uid } }: Stored<V1Job>): Promise<Stored<V1Pod>[]> {
  const pods = await client.list(POD, { namespace, labelSelector: `batch.kubernetes.io/controller-uid=${uid}` });
  return newestFirst(pods);
}

/**
 * Returns whether a Job from an earlier `up` can serve as this run: it has the same inputs, and is complete or still
 * working. A Job in backoff is replaced instead, because the backoff can last minutes.
 */
async function canResume(client: KubeClient, live: Stored<V1Job>, run: Run): Promise<boolean> {
  const { annotations, deletionTimestamp } = live.metadata;
  if (annotations?.[RUN_ANNOTATION] !== run.id || deletionTimestamp || failureOf(live)) return false;
  if (trueCondition(live.status, "Complete")) return true;
  const [pod] = await podsOf(client, live);
  return !!pod && (!lastContainerFailure(pod) || !!pod.status!.containerStatuses?.some(({ state }) => state?.running));
}

/** Deletes a Job and waits until its pods are gone too, so that two runs never overlap. */
async function remove(client: KubeClient, { metadata }: Stored<V1Job>, run: Run): Promise<void> {
  const body = { propagationPolicy: "Foreground", preconditions: { uid: metadata.uid } };
  await client.call({ method: "DELETE", path: pathOf(JOB, metadata), body }).catch(ignoreNotFound);
  await waitUntil(`the removal of the earlier ${titleOf(run)}`, run.timeoutSeconds, async () =>
    (await client.get(JOB, metadata)) ? "its pods have not ended" : undefined,
  );
}

async function start(client: KubeClient, run: Run): Promise<void> {
  const { job, id, owner } = run;
  const labels = { [labelsOf(client).owner]: owner };
  const marks = {
    metadata: { labels, annotations: { [RUN_ANNOTATION]: id } },
    spec: { template: { metadata: { labels } } },
  };
  const set = { owner, namespace: job.metadata.namespace, kinds: [JOB], objects: [job] };
  const [live] = (await readAdoptable(client, set)) as (Stored<V1Job> | undefined)[];
  if (live && (await canResume(client, live, run))) return;
  if (live) await remove(client, live, run);
  await client.create(JOB, mergeTrees(job, marks) as KubeObject, { fieldValidation: "Strict" });
}

async function progressOf(client: KubeClient, job: Stored<V1Job>, pod?: Stored<V1Pod>): Promise<string> {
  if (!pod) return (await latestWarning(client, job.metadata)) ?? "it has no pod";
  const { phase, initContainerStatuses = [] } = pod.status!;
  const crash = lastContainerFailure(pod);
  const title = `pod ${pod.metadata.name}`;
  if (crash) return `${title} exited with code ${crash.exitCode} (${crash.reason})`;
  if (initContainerStatuses.some(({ state }) => state?.running)) return `${title} is held by waitFor`;
  const blocker = phase === "Pending" && (blockerOf(pod.status!) ?? (await latestWarning(client, pod.metadata)));
  return blocker ? `${title}: ${blocker}` : `${title} is ${phase}`;
}

function withDefaultResources(run: Run): Run {
  const job = structuredClone(run.job);
  const { containers, initContainers = [] } = (job.spec as V1JobSpec).template.spec!;
  for (const each of [...containers, ...initContainers])
    each.resources = withDefaults(each.resources ?? {}, DEFAULT_RESOURCES);
  return { ...run, job };
}

/** Runs the Job and returns its failure, or undefined if it completes in time. */
export async function runJob(client: KubeClient, run: Run): Promise<Failure | undefined> {
  await start(client, run);
  // Kubernetes deletes the pod of a Job that reaches a limit, so the pod's log and state are saved on every poll.
  let log = "";
  let progress: string | undefined;
  let failure: string | undefined;
  let hasDefaults = false;
  const poll = async (): Promise<string | undefined> => {
    const live = await client.get(JOB, run.job.metadata);
    if (!live) return void (failure = "it was deleted");
    if (trueCondition(live.status, "Complete")) return undefined;
    const pods = await podsOf(client, live);
    const pod = pods.find(lastContainerFailure) ?? pods[0];
    if (pod) log = (await logOf(client, pod)) || log;
    if (pod || !progress || !failureOf(live)) progress = await progressOf(client, live, pod);
    failure = failureOf(live);
    return failure ? undefined : progress;
  };
  const timeout = await waitUntil(titleOf(run), run.timeoutSeconds, async () => {
    const blocker = await poll();
    if (!hasDefaults && NEEDS_RESOURCES.test(blocker ?? "")) {
      hasDefaults = true;
      await start(client, withDefaultResources(run));
    }
    return blocker;
  }).catch(messageOf);
  const message = failure ? `${titleOf(run)} failed: ${[failure, progress].filter(Boolean).join("; ")}` : timeout;
  return message ? { message, log } : undefined;
}
