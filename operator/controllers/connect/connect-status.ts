import { buildConditions, toTimestamp } from "../../api/condition";
import { contentHash } from "../../api/content-hash";
import type { StoredApplication } from "../../api/spark-application/kind";
import { stateOf } from "../../api/spark-application/status";
import type { ConnectStatus, StoredConnect } from "../../api/spark-connect/kind";
import type { BuiltConnect } from "../../build/connect/build-connect";

export interface ServerPod {
  readonly submissionId?: string;
  readonly isReady: boolean;
  readonly podIp?: string;
}

export type ServerApplication = Pick<StoredApplication, "metadata" | "status">;

export type ConnectObservation =
  { failure: string } | { built: BuiltConnect; application: ServerApplication; pod?: ServerPod };

function isServing({ metadata, status }: ServerApplication, pod: ServerPod | undefined): boolean {
  const isCurrent = status?.observedGeneration === metadata.generation && pod?.submissionId === status?.submissionID;
  return isCurrent && stateOf(status) === "RUNNING" && pod!.isReady;
}

function countLive(executors: Record<string, string> = {}): Record<string, number> {
  const counts: Record<string, number> = {};
  for (const phase of Object.values(executors).map((state) => state.toLowerCase())) {
    if (phase === "pending" || phase === "running") counts[phase] = (counts[phase] ?? 0) + 1;
  }
  return counts;
}

function fieldsOf(observation: ConnectObservation): { fields: ConnectStatus; message: string } {
  if ("failure" in observation) return { fields: { state: "Failed" }, message: observation.failure };
  const { built, application, pod } = observation;
  const { executorState, driverInfo, applicationState, lastSubmissionAttemptTime } = application.status ?? {};
  const unready = application.status ? "NotReady" : "Provisioning";
  const fields = {
    state: isServing(application, pod) ? "Ready" : unready,
    server: {
      podName: built.ownedApplication.spec.driver.podName,
      podIp: pod?.podIp,
      serviceName: built.service.metadata!.name,
    },
    executors: countLive(executorState),
    url: built.url,
    webUIAddress: driverInfo?.webUIIngressAddress,
    startTime: lastSubmissionAttemptTime,
  };
  return { fields, message: applicationState?.errorMessage ?? "" };
}

/** Returns the status to write, or undefined if the stored status is still current. */
export function connectStatus(
  connect: StoredConnect,
  observation: ConnectObservation,
  now: Date,
): ConnectStatus | undefined {
  const { fields, message } = fieldsOf(observation);
  const ready = { type: "ServerPodReady", isTrue: fields.state === "Ready", reason: fields.state!, message };
  const conditions = buildConditions(connect, [ready], now);
  const status = { ...fields, observedGeneration: connect.metadata.generation, conditions };
  const isSame = contentHash(status) === contentHash({ ...connect.status, lastUpdateTime: undefined });
  return isSame ? undefined : { ...status, lastUpdateTime: toTimestamp(now) };
}
