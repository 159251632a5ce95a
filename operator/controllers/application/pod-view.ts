import type { V1Pod } from "@kubernetes/client-node";
import type { Prefixed } from "../../api/group-prefix";
import type { Stored, StoredMeta } from "../../api/kinds";
import { labelsOf, SPARK_LABELS } from "../../api/labels";
import type { FailureCause } from "../../api/spark-application/status";
import { findSparkContainer } from "../../build/submission/pods/spark-container";
import { blockerOf, joinMessageParts, trueCondition, type PodStatus } from "../../kube/status";

/** The reasons that a kubelet gives when the node causes a pod to fail, or when a reboot has lost a container. */
const NODE_REASON =
  /^(Evicted|Preempting|NodeLost|NodeShutdown|Shutdown|Terminated|NodeAffinity|UnexpectedAdmissionError|OutOf.+|Unknown|ContainerStatusUnknown)$/;
/** Matches the eviction of a pod that exceeded its own storage limit, which is not the node's fault. */
const OWN_STORAGE_LIMIT = /exceeds the (total )?limit|exceeded its local ephemeral storage limit/;
const DISRUPTED = "DisruptionTarget";
/** The exit codes after SIGKILL and SIGTERM. */
const STOPPED_CODES = [137, 143];

export interface Ending {
  readonly succeeded: boolean;
  readonly message: string;
  readonly time?: string;
  /** Meaningful only if `succeeded` is false. */
  readonly cause?: FailureCause;
}

/** The fields of a Spark pod that the cache keeps. */
export interface PodView {
  readonly metadata: StoredMeta;
  readonly applicationName?: string;
  readonly submissionId?: string;
  readonly role?: string;
  readonly phase: string;
  /** How the Spark container ended. It is set even while a sidecar keeps the pod running. */
  readonly ending?: Ending;
  /** Why the pod cannot start, according to its own status. */
  readonly blocker?: string;
  readonly isScheduled: boolean;
  /** True if the pod was deleted deliberately, as Spark does with an executor, rather than evicted or preempted. */
  readonly isDeletedDeliberately: boolean;
  readonly isStopping: boolean;
}

export function viewPod(pod: Stored<V1Pod>, install: Prefixed): PodView {
  const { name, namespace, uid, resourceVersion, deletionTimestamp, labels = {} } = pod.metadata;
  const { status = {}, spec } = pod;
  const role = labels[SPARK_LABELS.role];
  const isDeleted = deletionTimestamp !== undefined;
  return {
    metadata: { name, namespace, uid, resourceVersion },
    applicationName: labels[labelsOf(install).appName],
    submissionId: labels[labelsOf(install).submissionId],
    role,
    phase: status.phase ?? "Pending",
    ending: endingOf(
      status,
      findSparkContainer(spec!.containers, role === "driver" ? role : "executor")!.name,
      isDeleted,
    ),
    blocker: status.phase === "Pending" ? blockerOf(status) : undefined,
    isScheduled: Boolean(spec!.nodeName),
    isDeletedDeliberately: isDeleted && !trueCondition(status, DISRUPTED),
    isStopping: isDeleted || spec!.activeDeadlineSeconds === 1,
  };
}

function endingOf(status: PodStatus, container: string, isDeleted: boolean): Ending | undefined {
  const exit = status.containerStatuses?.find(({ name }) => name === container)?.state?.terminated;
  if (exit) {
    const message = joinMessageParts(`exited with code ${exit.exitCode}`, exit.reason, podFailureOf(status));
    return {
      succeeded: exit.exitCode === 0,
      message,
      time: exit.finishedAt ?? undefined,
      cause: causeOf(status, exit, isDeleted),
    };
  }
  if (status.phase === "Succeeded") return { succeeded: true, message: "" };
  if (status.phase !== "Failed") return undefined;
  return {
    succeeded: false,
    message: joinMessageParts("failed before it started", podFailureOf(status), initFailureOf(status)),
    cause: causeOf(status, {}, isDeleted && !initFailureOf(status)),
  };
}

function isCausedByNode({ reason = "", message = "" }: PodStatus, exitReason = ""): boolean {
  return [reason, exitReason].some((each) => NODE_REASON.test(each)) && !OWN_STORAGE_LIMIT.test(message);
}

function causeOf(status: PodStatus, exit: { exitCode?: number; reason?: string }, isDeleted: boolean): FailureCause {
  if (exit.reason === "OOMKilled") return "OutOfMemory";
  // Check the exit code too, because a pod may have failed by itself and been deleted afterwards.
  const wasStopped = isDeleted && (exit.exitCode === undefined || STOPPED_CODES.includes(exit.exitCode));
  return isCausedByNode(status, exit.reason) || wasStopped || trueCondition(status, DISRUPTED)
    ? "Disruption"
    : "Program";
}

function podFailureOf(status: PodStatus): string {
  const { reason, message } = trueCondition(status, DISRUPTED) ?? status;
  return joinMessageParts(reason, message);
}

function initFailureOf({ initContainerStatuses = [] }: PodStatus): string | undefined {
  const failed = initContainerStatuses.find(({ state }) => state?.terminated?.exitCode);
  return failed && `init container ${failed.name} exited with code ${failed.state!.terminated!.exitCode}`;
}
