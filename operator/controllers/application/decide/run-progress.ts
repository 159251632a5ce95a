import { MAX_MESSAGE_LENGTH, toTimestamp } from "../../../api/condition";
import type { ApplicationState, ApplicationStatus } from "../../../api/spark-application/status";
import { joinMessageParts } from "../../../api/object-status";
import { executorStates, settleExecutors } from "./executor-states";
import type { TrackedPod } from "../observe/pod-ledger";
import type { Ending } from "../observe/pod-view";

const HEALTHY_RUN_MS = 10 * 60_000;
const STATE_BY_PHASE: Record<string, ApplicationState> = { Pending: "SUBMITTED", Running: "RUNNING" };

export interface Run {
  /** Undefined only if the API server has confirmed that the driver pod does not exist. */
  readonly driver?: TrackedPod;
  readonly executors: readonly TrackedPod[];
  /** Why the executors that the driver asks for cannot start. It is set only while none is running. */
  readonly executorBlocker?: string;
}

export function inState(status: ApplicationStatus, state: ApplicationState, errorMessage?: string): ApplicationStatus {
  return { ...status, applicationState: { state, errorMessage: errorMessage?.slice(0, MAX_MESSAGE_LENGTH) } };
}

/** When the run fails if its driver has not started, no executor has, or it has not ended, in epoch milliseconds. */
export interface Deadlines {
  readonly driver?: number;
  readonly executors?: number;
  readonly run?: number;
}

/** Returns the next status of an active application, based on its pods. */
export function followRun(status: ApplicationStatus, run: Run, now: Date, deadlines: Deadlines): ApplicationStatus {
  const next = {
    ...status,
    executorState: executorStates(status.executorState, run.executors),
    lastExecutorFailure: lastExecutorFailure(status, run.executors),
  };
  const ending = endingOf(run.driver) ?? missedDeadline(run, deadlines, now);
  if (ending) return markEnded(next, ending, now);
  return inState(next, STATE_BY_PHASE[run.driver!.phase] ?? "UNKNOWN", run.driver!.blocker ?? run.executorBlocker);
}

function lastExecutorFailure(status: ApplicationStatus, executors: readonly TrackedPod[]): string | undefined {
  const last = executors
    .filter(({ executorState }) => executorState === "FAILED")
    .toSorted((left, right) => (left.ending?.time ?? "").localeCompare(right.ending?.time ?? ""))
    .findLast(({ metadata }) => status.executorState?.[metadata.name] !== "FAILED");
  if (!last?.ending) return status.lastExecutorFailure;
  return `executor ${last.metadata.name} ${last.ending.message}`.slice(0, MAX_MESSAGE_LENGTH);
}

function endingOf(driver: TrackedPod | undefined): Ending | undefined {
  if (!driver) return { succeeded: false, message: "driver pod not found", cause: "Disruption" };
  if (driver.ending) return { ...driver.ending, message: `driver ${driver.ending.message}` };
  return driver.isGone ? { succeeded: false, message: "driver pod was deleted", cause: "Disruption" } : undefined;
}

function missedDeadline({ driver, executorBlocker }: Run, deadlines: Deadlines, now: Date): Ending | undefined {
  const isPast = (deadline = Infinity): boolean => now.getTime() >= deadline;
  if (driver!.phase === "Pending" && isPast(deadlines.driver)) {
    const message = `driver did not start within spec.startDeadlineSeconds: ${driver!.blocker ?? "its pod is pending"}`;
    return { succeeded: false, message, cause: "StartDeadline" };
  }
  if (isPast(deadlines.run)) {
    const message = joinMessageParts(
      "the run did not end within spec.runDeadlineSeconds",
      driver!.blocker ?? executorBlocker,
    );
    return { succeeded: false, message, cause: "RunDeadline" };
  }
  if (!executorBlocker || !isPast(deadlines.executors)) return undefined;
  const message = `no executor started within spec.executorStartDeadlineSeconds: ${executorBlocker}`;
  return { succeeded: false, message, cause: "ExecutorStartDeadline" };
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
