import { stampConditions, type Condition } from "../api/condition";
import type { StoredApplication } from "../api/spark-application/kind";
import { isActive, stateOf, type ApplicationStatus } from "../api/spark-application/status";

export const EXPOSED = "Exposed";

/**
 * Completes a status for writing: its generation, and conditions for `kubectl wait`. `exposureProblem` is empty when
 * the run's Services and routes are in place, and absent when they were not looked at.
 */
export function withConditions(
  status: ApplicationStatus,
  { metadata, status: previous = {} }: StoredApplication,
  now: Date,
  exposureProblem?: string,
): ApplicationStatus {
  const { state, errorMessage = "" } = status.applicationState!;
  const observedGeneration = metadata.generation;
  const condition = (
    type: string,
    holds: boolean,
    reason: string,
    message: string,
  ): Omit<Condition, "lastTransitionTime"> => ({
    type,
    status: holds ? "True" : "False",
    reason,
    message,
    observedGeneration,
  });
  const reason = reasonFor(state);
  const wanted = [
    condition("Submitted", hasDriver(status), reason, state === "SUBMISSION_FAILED" ? errorMessage : ""),
    condition("Running", state === "RUNNING", reason, state === "SUBMITTED" ? errorMessage : ""),
    condition("Complete", state === "COMPLETED", reason, ""),
    condition("Failed", state === "FAILED", reason, state === "FAILED" ? errorMessage : ""),
  ];
  if (exposureProblem !== undefined) {
    wanted.push(condition(EXPOSED, !exposureProblem, exposureProblem ? "Blocked" : "InPlace", exposureProblem));
  }
  const conditions = stampConditions(wanted, previous.conditions, now);
  return { ...status, driverInfo: status.driverInfo ?? {}, observedGeneration, conditions };
}

function hasDriver(status: ApplicationStatus): boolean {
  return isActive(stateOf(status)) || status.sparkApplicationId !== undefined;
}

/** PENDING_RERUN becomes PendingRerun. */
export function reasonFor(state: string): string {
  return state.toLowerCase().replace(/(?:^|_)(.)/g, (_, letter: string) => letter.toUpperCase());
}
