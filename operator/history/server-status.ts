import { stampConditions, type Condition } from "../api/condition";
import type { HistoryServerStatus } from "../api/history-server/kind";
import { isStackOwned } from "../kubernetes/ownership";
import type { KnownServer } from "./server-directory";

export const COLLECTING_LOGS = "CollectingLogs";

const MAX_MESSAGE_LENGTH = 2048;

export interface Finding {
  readonly reason: string;
  readonly message: string;
}

export interface ServerObservation {
  readonly replicas: number;
  readonly readyReplicas: number;
  readonly urls: { name: string; url: string }[];
  /** What keeps the server from being as its spec says. */
  readonly obstacle?: Finding;
  /** The directory for jobs, if a pod has ever come up on it. */
  readonly preparedDirectory?: string;
  readonly claimProblems: readonly string[];
}

const because = (reason: string, message = ""): Finding => ({ reason, message });

export function serverStatus(server: KnownServer, observation: ServerObservation, now: Date): HistoryServerStatus {
  const { metadata, spec, status } = server;
  const { replicas, readyReplicas, urls, preparedDirectory } = observation;
  const { stopped = false, reconciliationPaused = false } = spec.clusterOperation ?? {};
  const observedGeneration = metadata.generation;
  const condition = (
    type: string,
    holds: boolean,
    { reason, message }: Finding,
  ): Omit<Condition, "lastTransitionTime"> => ({
    type,
    status: holds ? "True" : "False",
    reason,
    message: message.slice(0, MAX_MESSAGE_LENGTH),
    observedGeneration,
  });
  const [unready, notCollecting] = [whyNotReady(server, observation), whyNotCollecting(server, observation)];
  const conditions = [
    condition("Ready", !unready, unready ?? because("Running")),
    condition(
      "Available",
      readyReplicas > 0,
      because("Replicas", `${readyReplicas} of ${replicas} replicas are ready`),
    ),
    condition("Stopped", stopped && !reconciliationPaused, because("ClusterOperation")),
    condition("Paused", reconciliationPaused, because("ClusterOperation")),
    condition(
      COLLECTING_LOGS,
      !notCollecting,
      notCollecting ?? because("Collecting", `from ${server.claims.join(", ")}`),
    ),
  ];
  return {
    conditions: stampConditions(conditions, status?.conditions, now),
    observedGeneration,
    managedBy: isStackOwned(metadata, server) ? "pulumi" : "operator",
    replicas,
    readyReplicas,
    url: urls[0]?.url,
    urls,
    preparedDirectory,
  };
}

function whyNotReady({ spec }: KnownServer, { obstacle, claimProblems }: ServerObservation): Finding | undefined {
  if (spec.clusterOperation?.reconciliationPaused)
    return because("Paused", "reconciliation is paused, so the spec may not be in effect");
  if (obstacle) return obstacle;
  if (claimProblems.length > 0) return because("NamespaceConflict", claimProblems.join("; "));
  return spec.clusterOperation?.stopped ? because("Stopped") : undefined;
}

function whyNotCollecting(
  { claims }: KnownServer,
  { claimProblems, preparedDirectory }: ServerObservation,
): Finding | undefined {
  if (claims.length === 0) return because("NotEnabled");
  if (claimProblems.length > 0) return because("NamespaceConflict", claimProblems.join("; "));
  return preparedDirectory ? undefined : because("DirectoryNotCreated", "no pod has come up on the log directory yet");
}
