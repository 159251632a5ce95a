import { buildConditions, type ConditionInput } from "../../../api/condition";
import { formatDuration, secondsBetween } from "../../../api/duration";
import { runNowRequest } from "../../../api/labels";
import type { StoredApplication } from "../../../api/spark-application/kind";
import { isActive, stateOf, type ApplicationStatus } from "../../../api/spark-application/status";
import { trueCondition } from "../../../api/object-status";

export const EXPOSED = "Exposed";
const EXECUTORS_BLOCKED = "ExecutorsBlocked";

/**
 * Adds the conditions for `kubectl wait` to a status, with the other fields that every status has. `exposureProblem` is
 * empty if the run's Services and routes are in place, and undefined if they were not checked.
 */
export function withConditions(
  status: ApplicationStatus,
  application: StoredApplication,
  now: Date,
  exposureProblem?: string,
): ApplicationStatus {
  const { state, errorMessage = "" } = status.applicationState!;
  const reason = reasonFor(state);
  const messageIn = (shown: string): string => (state === shown ? errorMessage : "");
  const inputs: ConditionInput[] = [
    { type: "Submitted", isTrue: hasDriver(status), reason, message: messageIn("SUBMISSION_FAILED") },
    { type: "Running", isTrue: state === "RUNNING", reason, message: messageIn("SUBMITTED") },
    { type: "Complete", isTrue: state === "COMPLETED", reason },
    { type: "Failed", isTrue: state === "FAILED", reason, message: messageIn("FAILED") },
  ];
  if (messageIn("RUNNING"))
    inputs.push({ type: EXECUTORS_BLOCKED, isTrue: true, reason: "CannotStart", message: errorMessage });
  if (exposureProblem !== undefined) {
    const isTrue = !exposureProblem;
    inputs.push({ type: EXPOSED, isTrue, reason: isTrue ? "InPlace" : "Blocked", message: exposureProblem });
  }
  return {
    ...status,
    driverInfo: status.driverInfo ?? {},
    duration: durationOf(status),
    observedRunNow: status.observedRunNow ?? application.status?.observedRunNow ?? runNowRequest(application.metadata),
    observedGeneration: application.metadata.generation,
    conditions: buildConditions(application, inputs, now),
  };
}

/**
 * Returns the status of an application whose submission keeps being retried. A new application gets no
 * `applicationState`, because Airflow takes an empty state to mean that the driver has started.
 */
export function withStalledSubmission(application: StoredApplication, message: string, now: Date): ApplicationStatus {
  const { status = {} } = application;
  const stalled = buildConditions(
    application,
    [{ type: "Submitted", isTrue: false, reason: "Retrying", message }],
    now,
  );
  const others = (status.conditions ?? []).filter(({ type }) => type !== "Submitted");
  return { ...status, conditions: [...stalled, ...others] };
}

/** Returns since when the run has been waiting for executors that cannot start, in epoch milliseconds. */
export function executorsBlockedSince(status: ApplicationStatus | undefined): number | undefined {
  const condition = trueCondition(status, EXECUTORS_BLOCKED);
  return condition && Date.parse(condition.lastTransitionTime);
}

function durationOf({ lastSubmissionAttemptTime: start, terminationTime: end }: ApplicationStatus): string | undefined {
  return start && end ? formatDuration(secondsBetween(start, end)) : undefined;
}

function hasDriver(status: ApplicationStatus): boolean {
  return isActive(stateOf(status)) || status.sparkApplicationId !== undefined;
}

/** Converts a state to a reason: `PENDING_RERUN` becomes `PendingRerun`. */
export function reasonFor(state: string): string {
  return state.toLowerCase().replace(/(?:^|_)(.)/g, (_, letter: string) => letter.toUpperCase());
}
