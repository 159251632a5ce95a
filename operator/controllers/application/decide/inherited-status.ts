// Converts a status written by Kubeflow's operator into one from which the state machine can continue.
import type { StoredApplication } from "../../../api/spark-application/kind";
import { storedRunHash } from "../../../api/spark-application/parse";
import { stateOf, type ApplicationStatus } from "../../../api/spark-application/status";
import { inState } from "./run-progress";

/** A run that Kubeflow's operator started, as read from its driver pod. */
export interface ForeignRun {
  readonly submissionID: string;
  readonly podName: string;
  readonly createdAt: string;
  readonly sparkApplicationId?: string;
  readonly uiProxyBase?: string;
}

/** Returns whether Kubeflow wrote the status. This operator always sets `observedGeneration`, and Kubeflow drops it. */
export function isInherited(status: ApplicationStatus | undefined): boolean {
  return stateOf(status) !== "" && status!.observedGeneration === undefined;
}

/** Returns whether the state is one in which Kubeflow creates a driver before it writes the status. */
export function awaitsDriver(status: ApplicationStatus | undefined): boolean {
  return ["", "PENDING_RERUN", "RESUMING", "SUBMISSION_FAILED"].includes(stateOf(status));
}

/** Adds the status fields that only this operator uses, and keeps the values that Kubeflow wrote. */
export function addOwnFields(application: StoredApplication, run?: ForeignRun): ApplicationStatus {
  const { status = {} } = application;
  return {
    ...status,
    runNumber: status.runNumber ?? status.submissionAttempts,
    // Assume that the current spec is the one that ran, because a different hash would run the application again.
    specHash: storedRunHash(application.spec),
    ...(run && {
      sparkApplicationId: status.sparkApplicationId || run.sparkApplicationId,
      lastSubmissionAttemptTime: status.lastSubmissionAttemptTime ?? run.createdAt,
      uiProxyBase: run.uiProxyBase,
    }),
  };
}

/** Returns the status that Kubeflow would have written if it had not stopped just after creating this driver. */
export function withUnrecordedRun(application: StoredApplication, run: ForeignRun): ApplicationStatus {
  const { runNumber, submissionAttempts = 0, executionAttempts = 0 } = application.status ?? {};
  const status = {
    // This operator may also have started the next run, so skip that run number.
    runNumber: (runNumber ?? submissionAttempts) + 1,
    submissionID: run.submissionID,
    submissionAttempts: submissionAttempts + 1,
    executionAttempts: executionAttempts + 1,
    driverInfo: { podName: run.podName },
  };
  return addOwnFields({ ...application, status: inState(status, "SUBMITTED") }, run);
}
