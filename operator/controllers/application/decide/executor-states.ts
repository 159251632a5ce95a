import type { ExecutorState } from "../../../api/spark-application/status";
import type { TrackedPod } from "./pods";

/** These limits keep the status under 200 KB, even with pod names of 63 characters. */
const MAX_LIVE_EXECUTORS = 2000;
const MAX_ENDED_EXECUTORS = 200;

export type ExecutorStates = Record<string, ExecutorState>;

const isLive = (state: ExecutorState): boolean => state === "PENDING" || state === "RUNNING";
const isSettled = (state?: ExecutorState): boolean => state === "COMPLETED" || state === "FAILED";

/**
 * Returns the states of the live executors and of the newest ended ones. An executor whose pod disappeared without
 * being seen to end is `UNKNOWN`.
 */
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

/** Assigns the driver's result to every executor that has none yet, because executors end with their driver. */
export function settleExecutors(states: ExecutorStates, result: "COMPLETED" | "FAILED"): ExecutorStates {
  return Object.fromEntries(Object.entries(states).map(([name, state]) => [name, isSettled(state) ? state : result]));
}

/** Spark names an executor's pod `<prefix>-exec-<id>`, with increasing IDs. */
function executorId(podName: string): number {
  return Number(podName.slice(podName.lastIndexOf("-") + 1)) || 0;
}
