import type { ExecutorState } from "../../api/spark-application/status";
import type { TrackedPod } from "./pod-ledger";

/** With names of 63 characters, these keep the status under 200 KB. */
const MAX_LIVE_EXECUTORS = 2000;
const MAX_ENDED_EXECUTORS = 200;

export type ExecutorStates = Record<string, ExecutorState>;

const isLive = (state: ExecutorState): boolean => state === "PENDING" || state === "RUNNING";
const isSettled = (state?: ExecutorState): boolean => state === "COMPLETED" || state === "FAILED";

/** The live executors and the latest that ended. One that vanished unseen is UNKNOWN. */
export function executorStates(recorded: ExecutorStates = {}, pods: readonly TrackedPod[]): ExecutorStates {
  const states = new Map(Object.entries(recorded).map(([name, state]) => [name, isLive(state) ? "UNKNOWN" : state]));
  for (const { metadata, executorState } of pods) {
    if (!isSettled(recorded[metadata.name])) states.set(metadata.name, executorState);
  }
  const newestFirst = [...states].sort(([left], [right]) => executorId(right) - executorId(left));
  return Object.fromEntries([
    ...newestFirst.filter(([, state]) => isLive(state)).slice(0, MAX_LIVE_EXECUTORS),
    ...newestFirst.filter(([, state]) => !isLive(state)).slice(0, MAX_ENDED_EXECUTORS),
  ]);
}

/** Executors end with their driver, so those still open share its result. */
export function settleExecutors(states: ExecutorStates, result: "COMPLETED" | "FAILED"): ExecutorStates {
  return Object.fromEntries(Object.entries(states).map(([name, state]) => [name, isSettled(state) ? state : result]));
}

/** Spark names an executor's pod `<prefix>-exec-<id>`, and counts the IDs up. */
function executorId(podName: string): number {
  return Number(podName.slice(podName.lastIndexOf("-") + 1)) || 0;
}
