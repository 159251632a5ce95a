import { MAX_MESSAGE_LENGTH, toTimestamp } from "../../api/condition";
import type { ApplicationState, ApplicationStatus } from "../../api/spark-application/status";
import { joinMessageParts } from "../../kube/status";
import { executorStates, settleExecutors } from "./executor-states";
import type { TrackedPod } from "./pod-ledger";
import type { Ending } from "./pod-view";

const OVERHEAD_ADVICE = "raise spec.driver.memoryOverhead, as it is memory beyond the heap that ran out";
const HEALTHY_RUN_MS = 10 * 60_000;
const STATE_BY_PHASE: Record<string, ApplicationState> = { Pending: "SUBMITTED", Running: "RUNNING" };

export interface Run {
  /** Undefined only if the API server has confirmed that the driver pod does not exist. */
  readonly driver?: TrackedPod;
  readonly executors: readonly TrackedPod[];
  /** Why the driver cannot create executors. */
  readonly executorBlocker?: string;
}

export function inState(status: ApplicationStatus, state: ApplicationState, errorMessage?: string): ApplicationStatus {
  return { ...status, applicationState: { state, errorMessage: errorMessage?.slice(0, MAX_MESSAGE_LENGTH) } };
}

/** Returns the next status of an active application, based on its pods. */
export function followRun(status: ApplicationStatus, run: Run, now: Date, startDeadlineMs?: number): ApplicationStatus {
  const next = { ...status, executorState: executorStates(status.executorState, run.executors) };
  const ending = endingOf(run.driver, now.getTime() >= (startDeadlineMs ?? Infinity));
  if (ending) return markEnded(next, ending, now);
  return inState(next, STATE_BY_PHASE[run.driver!.phase] ?? "UNKNOWN", run.driver!.blocker ?? run.executorBlocker);
}

function endingOf(driver: TrackedPod | undefined, isPastStartDeadline: boolean): Ending | undefined {
  if (driver?.ending) {
    const advice = driver.ending.cause === "OutOfMemory" ? OVERHEAD_ADVICE : undefined;
    return { ...driver.ending, message: joinMessageParts(`driver ${driver.ending.message}`, advice) };
  }
  if (!driver || driver.isGone) return { succeeded: false, message: "driver pod not found", cause: "Disruption" };
  if (driver.phase !== "Pending" || !isPastStartDeadline) return undefined;
  const message = `driver did not start within spec.startDeadlineSeconds: ${driver.blocker ?? "its pod is pending"}`;
  return { succeeded: false, message, cause: "StartDeadline" };
}

function markEnded(
  status: ApplicationStatus,
  { succeeded, message, time, cause }: Ending,
  now: Date,
): ApplicationStatus {
  const submitted = Date.parse(status.lastSubmissionAttemptTime!);
  // Distrust an implausible time: a container that never ran reports the Unix epoch, and a node's clock may be wrong.
  const terminationTime = time && Date.parse(time) >= submitted && new Date(time) <= now ? time : toTimestamp(now);
  const earlierFailures = now.getTime() - submitted >= HEALTHY_RUN_MS ? 0 : (status.consecutiveFailures ?? 0);
  return {
    ...(succeeded ? inState(status, "SUCCEEDING") : inState({ ...status, failureCause: cause }, "FAILING", message)),
    terminationTime,
    executorState: settleExecutors(status.executorState!, succeeded ? "COMPLETED" : "FAILED"),
    consecutiveFailures: succeeded ? undefined : earlierFailures + 1,
  };
}
