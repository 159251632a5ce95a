import type { V1Pod } from "@kubernetes/client-node";
import { POD, SERVICE, type Stored } from "../../../api/kinds";
import { labelsOf, SPARK_LABELS } from "../../../api/labels";
import type { ApplicationStatus } from "../../../api/spark-application/status";
import { sparkApplicationId } from "../../../core/submission/driver-names";
import type { KubeClient } from "../../../kube/client";
import { inState } from "./run-progress";

/** What exists of an attempt whose submission was refused, possibly after an earlier reconcile had begun it. */
export interface Remains {
  readonly driver?: Stored<V1Pod>;
  readonly hasService: boolean;
}

export async function findRemains(client: KubeClient, namespace: string, submissionId: string): Promise<Remains> {
  const ofAttempt = `${labelsOf(client).submissionId}=${submissionId}`;
  const [[driver], services] = await Promise.all([
    client.list(POD, { namespace, labelSelector: `${ofAttempt},${SPARK_LABELS.role}=driver` }),
    client.list(SERVICE, { namespace, labelSelector: `${ofAttempt},${SPARK_LABELS.appId}` }),
  ]);
  return { driver, hasService: services.length > 0 };
}

/**
 * Returns the status after a refused submission. `SUBMISSION_FAILED` promises that no program ran, so an attempt that
 * already has a driver counts as a run instead.
 */
export function statusAfterRefusal(
  attempt: ApplicationStatus,
  message: string,
  { driver, hasService }: Remains,
): ApplicationStatus {
  const consecutiveFailures = (attempt.consecutiveFailures ?? 0) + 1;
  if (!driver && !hasService)
    return inState({ ...attempt, consecutiveFailures, failureCause: "Submission" }, "SUBMISSION_FAILED", message);
  const run = {
    ...attempt,
    executionAttempts: (attempt.executionAttempts ?? 0) + 1,
    sparkApplicationId: sparkApplicationId(attempt.submissionID!),
    driverInfo: { podName: driver?.metadata.name },
  };
  // A run that is complete or has already ended is followed like any other, so that it keeps its own result.
  if (hasService || ["Succeeded", "Failed"].includes(driver!.status?.phase ?? "")) return inState(run, "SUBMITTED");
  return inState(
    { ...run, consecutiveFailures, failureCause: "Refused", terminationTime: attempt.lastSubmissionAttemptTime },
    "FAILING",
    `the driver was created and is being stopped, because the rest of its submission was refused: ${message}`,
  );
}
