import { conditionsFor, type Verdict } from "../../api/condition";
import type { StoredApplication } from "../../api/spark-application/kind";
import { isActive, stateOf, type ApplicationStatus } from "../../api/spark-application/status";

export const EXPOSED = "Exposed";

/**
 * Adds `observedGeneration` and the conditions for `kubectl wait` to a status. `exposureProblem` is empty if the run's
 * Services and routes are in place, and undefined if they were not checked.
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
  const verdicts: Verdict[] = [
    { type: "Submitted", holds: hasDriver(status), reason, message: messageIn("SUBMISSION_FAILED") },
    { type: "Running", holds: state === "RUNNING", reason, message: messageIn("SUBMITTED") },
    { type: "Complete", holds: state === "COMPLETED", reason },
    { type: "Failed", holds: state === "FAILED", reason, message: messageIn("FAILED") },
  ];
  if (exposureProblem !== undefined) {
    const holds = !exposureProblem;
    verdicts.push({ type: EXPOSED, holds, reason: holds ? "InPlace" : "Blocked", message: exposureProblem });
  }
  return {
    ...status,
    driverInfo: status.driverInfo ?? {},
    observedGeneration: application.metadata.generation,
    conditions: conditionsFor(application, verdicts, now),
  };
}

function hasDriver(status: ApplicationStatus): boolean {
  return isActive(stateOf(status)) || status.sparkApplicationId !== undefined;
}

/** Converts a state to a reason: `PENDING_RERUN` becomes `PendingRerun`. */
export function reasonFor(state: string): string {
  return state.toLowerCase().replace(/(?:^|_)(.)/g, (_, letter: string) => letter.toUpperCase());
}
