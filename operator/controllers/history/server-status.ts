import { conditionsFor } from "../../api/condition";
import type { HistoryServerStatus } from "../../api/history-server/kind";
import { isStackOwned } from "../../kube/ownership";
import type { ParsedServer } from "./server-directory";

export const COLLECTING_LOGS = "CollectingLogs";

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
  readonly reservationProblems: readonly string[];
}

const because = (reason: string, message = ""): Finding => ({ reason, message });

export function serverStatus(server: ParsedServer, observation: ServerObservation, now: Date): HistoryServerStatus {
  const { metadata, spec } = server;
  const { replicas, readyReplicas, urls, preparedDirectory } = observation;
  const { stopped = false, reconciliationPaused = false } = spec.clusterOperation ?? {};
  const [unready, notCollecting] = [whyNotReady(server, observation), whyNotCollecting(server, observation)];
  const verdicts = [
    { type: "Ready", holds: !unready, reason: "Running", ...unready },
    {
      type: "Available",
      holds: readyReplicas > 0,
      reason: "Replicas",
      message: `${readyReplicas} of ${replicas} replicas are ready`,
    },
    { type: "Stopped", holds: stopped && !reconciliationPaused, reason: "ClusterOperation" },
    { type: "Paused", holds: reconciliationPaused, reason: "ClusterOperation" },
    {
      type: COLLECTING_LOGS,
      holds: !notCollecting,
      ...(notCollecting ?? because("Collecting", `from ${server.reservedNamespaces.join(", ")}`)),
    },
  ];
  return {
    conditions: conditionsFor(server, verdicts, now),
    observedGeneration: metadata.generation,
    managedBy: isStackOwned(metadata, server) ? "pulumi" : "operator",
    replicas,
    readyReplicas,
    url: urls[0]?.url,
    urls,
    preparedDirectory,
  };
}

function whyNotReady(
  { spec }: ParsedServer,
  { obstacle, reservationProblems }: ServerObservation,
): Finding | undefined {
  if (spec.clusterOperation?.reconciliationPaused)
    return because("Paused", "reconciliation is paused, so the spec may not be in effect");
  if (obstacle) return obstacle;
  if (reservationProblems.length > 0) return because("NamespaceConflict", reservationProblems.join("; "));
  return spec.clusterOperation?.stopped ? because("Stopped") : undefined;
}

function whyNotCollecting(
  { reservedNamespaces }: ParsedServer,
  { reservationProblems, preparedDirectory }: ServerObservation,
): Finding | undefined {
  if (reservedNamespaces.length === 0) return because("NotEnabled");
  if (reservationProblems.length > 0) return because("NamespaceConflict", reservationProblems.join("; "));
  return preparedDirectory ? undefined : because("DirectoryNotCreated", "no pod has come up on the log directory yet");
}
