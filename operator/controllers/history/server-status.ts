import { buildConditions, type ConditionInput } from "../../api/condition";
import type { HistoryServerStatus, VolumeCheck } from "../../api/history-server/kind";
import { HTTP_ROUTE, INGRESS, SERVICE } from "../../api/kinds";
import { trueCondition } from "../../api/object-status";
import { isStackOwned } from "../../api/ownership";
import type { FaultReason } from "../../core/health";
import type { ParsedServer } from "./server-directory";

export const COLLECTING_LOGS = "CollectingLogs";

export interface ConditionReason {
  readonly reason: string;
  readonly message: string;
}

export interface ServerObservation {
  readonly replicas: number;
  readonly readyReplicas: number;
  readonly urls: { name: string; url: string }[];
  /** Why the server does not match its spec yet. */
  readonly blocker?: ConditionReason;
  /** The ID of the directory that applications log to, once a server pod has become ready with it. */
  readonly preparedDirectory?: string;
  readonly verifiedJars?: string;
  readonly verifiedBucket?: string;
  readonly volumeCheck?: VolumeCheck;
  /** Why the Gateway does not serve the server's HTTPRoutes. Undefined if it has none. */
  readonly gatewayProblems?: readonly string[];
  readonly reservationProblems: readonly string[];
  /** The kinds of which one of the server's objects does not exist. */
  readonly missingKinds?: readonly string[];
}

const reasonOf = (reason: string, message = ""): ConditionReason => ({ reason, message });

export function serverStatus(server: ParsedServer, observation: ServerObservation, now: Date): HistoryServerStatus {
  const { metadata, spec } = server;
  const { replicas, readyReplicas, urls, preparedDirectory, verifiedJars, verifiedBucket, volumeCheck } = observation;
  const { stopped = false, reconciliationPaused = false } = spec.clusterOperation ?? {};
  const unready = whyNotReady(server, observation);
  const notCollecting = whyNotCollecting(server, observation);
  const inputs = [
    { type: "Ready", isTrue: !unready, reason: "Running", ...unready },
    {
      type: "Available",
      isTrue: readyReplicas > 0,
      reason: "Replicas",
      message: `${readyReplicas} of ${replicas} replicas are ready`,
    },
    { type: "Stopped", isTrue: stopped && !reconciliationPaused, reason: "ClusterOperation" },
    { type: "Paused", isTrue: reconciliationPaused, reason: "ClusterOperation" },
    {
      type: COLLECTING_LOGS,
      isTrue: !notCollecting,
      ...(notCollecting ?? reasonOf("Collecting", `from ${server.reservedNamespaces.join(", ")}`)),
    },
    ...exposedCondition(observation),
  ];
  return {
    conditions: buildConditions(server, inputs, now),
    observedGeneration: metadata.generation,
    managedBy: isStackOwned(metadata, server) ? "pulumi" : "operator",
    replicas,
    readyReplicas,
    url: urls[0]?.url,
    urls,
    preparedDirectory,
    verifiedJars,
    verifiedBucket,
    volumeCheck,
  };
}

/** Returns what the metrics report. They include a rollout, so an alert must wait for one to end. */
export function faultOf(
  { spec }: ParsedServer,
  { conditions }: HistoryServerStatus,
  { missingKinds = [] }: ServerObservation,
): FaultReason | undefined {
  if (spec.clusterOperation?.stopped || spec.clusterOperation?.reconciliationPaused) return undefined;
  if (!trueCondition({ conditions }, "Ready") || missingKinds.includes(SERVICE.kind)) return "HistoryServerDown";
  return [INGRESS, HTTP_ROUTE].some(({ kind }) => missingKinds.includes(kind)) ? "RouteNotServed" : undefined;
}

/** A refused route leaves `Ready` alone, because the server still runs and collects logs. */
function exposedCondition({ gatewayProblems }: ServerObservation): ConditionInput[] {
  if (!gatewayProblems) return [];
  const isTrue = gatewayProblems.length === 0;
  return [{ type: "Exposed", isTrue, reason: isTrue ? "InPlace" : "Blocked", message: gatewayProblems.join("; ") }];
}

function whyNotReady(
  { spec }: ParsedServer,
  { blocker, reservationProblems, volumeCheck }: ServerObservation,
): ConditionReason | undefined {
  if (spec.clusterOperation?.reconciliationPaused)
    return reasonOf("Paused", "reconciliation is paused, so the spec may not be in effect");
  if (blocker) return blocker;
  if (reservationProblems.length > 0) return reasonOf("NamespaceConflict", reservationProblems.join("; "));
  if (!spec.clusterOperation?.stopped) return volumeProblem(volumeCheck);
  return reasonOf("Stopped", "spec.clusterOperation.stopped is true: remove it to start the server");
}

function volumeProblem(check: VolumeCheck | undefined): ConditionReason | undefined {
  if (check?.result !== "Failed") return undefined;
  const remedy = check.message!.startsWith("chmod")
    ? "Spark sets each log's mode, which an SMB share such as Azure Files allows only to the user in its mount option uid: set that to the server's user, or use NFS or an object store"
    : "Make it writable for the server's user and group, or make room on it";
  const message = `jobs run without a log, because none can be created on the claim ${check.claim} (${check.message}). ${remedy}. Then delete the server's pod, which checks again`;
  return reasonOf("VolumeRefusesLogs", message);
}

function whyNotCollecting(
  { reservedNamespaces }: ParsedServer,
  { reservationProblems, preparedDirectory, volumeCheck }: ServerObservation,
): ConditionReason | undefined {
  if (reservedNamespaces.length === 0) return reasonOf("NotEnabled");
  if (reservationProblems.length > 0) return reasonOf("NamespaceConflict", reservationProblems.join("; "));
  return preparedDirectory
    ? volumeProblem(volumeCheck)
    : reasonOf("DirectoryNotCreated", "no pod has become ready with the log directory and its present settings");
}
