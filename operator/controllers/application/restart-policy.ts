import { RETRY_INTERVAL_SECONDS } from "../../api/spark-application/defaults";
import type { ApplicationSpec } from "../../api/spark-application/spec";
import { stateOf, type ApplicationStatus } from "../../api/spark-application/status";

const BACKOFF_CAP_SECONDS = 300;

type RestartPolicy = NonNullable<ApplicationSpec["restartPolicy"]>;

/** Returns when the next attempt is due, in epoch milliseconds, or undefined if the policy allows no more attempts. */
export function nextAttemptTime(policy: RestartPolicy, status: ApplicationStatus): number | undefined {
  if (stateOf(status) === "SUCCEEDING") return policy.type === "Always" ? 0 : undefined;
  const { failures, retries = 0, interval = RETRY_INTERVAL_SECONDS } = retrySettings(policy, status);
  if (policy.type !== "Always" && (!isRetried(policy, status) || failures > retries)) return undefined;
  const delay = Math.min(interval * (status.consecutiveFailures ?? 1), Math.max(interval, BACKOFF_CAP_SECONDS));
  return Date.parse(status.terminationTime ?? status.lastSubmissionAttemptTime!) + delay * 1000;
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
  if (stateOf(status) === "FAILING") {
    return { failures: executionAttempts, retries: policy.onFailureRetries, interval: policy.onFailureRetryInterval };
  }
  return {
    failures: submissionAttempts - executionAttempts,
    retries: policy.onSubmissionFailureRetries,
    interval: policy.onSubmissionFailureRetryInterval,
  };
}
