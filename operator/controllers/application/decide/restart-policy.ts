import { RETRY_INTERVAL_SECONDS } from "../../../api/spark-application/defaults";
import type { ApplicationSpec } from "../../../api/spark-application/spec";
import { stateOf, type ApplicationStatus } from "../../../api/spark-application/status";

const BACKOFF_CAP_SECONDS = 300;
const SHORTEST_HEALTHY_SUCCESS_MS = 60_000;

type RestartPolicy = NonNullable<ApplicationSpec["restartPolicy"]>;

/** Returns when the next attempt is due, in epoch milliseconds, or undefined if the policy allows no more attempts. */
export function nextAttemptTime(policy: RestartPolicy, status: ApplicationStatus): number | undefined {
  if (stateOf(status) === "SUCCEEDING") {
    if (policy.type !== "Always") return undefined;
    if (!status.consecutiveFailures) return 0;
  }
  return backoffEnd(policy, status);
}

function backoffEnd(policy: RestartPolicy, status: ApplicationStatus): number | undefined {
  const { failures, retries = 0, interval = RETRY_INTERVAL_SECONDS } = retrySettings(policy, status);
  if (policy.type !== "Always" && (!isRetried(policy, status) || failures > retries)) return undefined;
  const delay = Math.min(interval * (status.consecutiveFailures ?? 1), Math.max(interval, BACKOFF_CAP_SECONDS));
  return Date.parse(status.terminationTime ?? status.lastSubmissionAttemptTime!) + delay * 1000;
}

/** Under `Always`, counts a run that succeeded at once like a failure, or it would be restarted in a tight loop. */
export function countQuickSuccess(
  policy: RestartPolicy,
  before: ApplicationStatus,
  after: ApplicationStatus,
): ApplicationStatus {
  if (policy.type !== "Always" || stateOf(after) !== "SUCCEEDING") return after;
  const isQuick =
    Date.parse(after.terminationTime!) - Date.parse(after.lastSubmissionAttemptTime!) < SHORTEST_HEALTHY_SUCCESS_MS;
  return isQuick ? { ...after, consecutiveFailures: (before.consecutiveFailures ?? 0) + 1 } : after;
}

function isRetried({ type, onlyAfterDisruption }: RestartPolicy, status: ApplicationStatus): boolean {
  return (
    type === "OnFailure" &&
    (!onlyAfterDisruption || stateOf(status) !== "FAILING" || status.failureCause === "Disruption")
  );
}

function retrySettings(
  policy: RestartPolicy,
  status: ApplicationStatus,
): { failures: number; retries?: number; interval?: number } {
  const { submissionAttempts = 0, executionAttempts = 0 } = status;
  if (stateOf(status) !== "SUBMISSION_FAILED") {
    return { failures: executionAttempts, retries: policy.onFailureRetries, interval: policy.onFailureRetryInterval };
  }
  return {
    failures: submissionAttempts - executionAttempts,
    retries: policy.onSubmissionFailureRetries,
    interval: policy.onSubmissionFailureRetryInterval,
  };
}
