// Turns what Kubeflow's operator left of an application into a status that the state machine can go on from.
import type { StoredApplication } from "../../api/spark-application/kind";
import { storedRunHash } from "../../api/spark-application/parse";
import { stateOf, type ApplicationStatus } from "../../api/spark-application/status";
import { inState } from "./run-progress";

/** A run that Kubeflow began, as its driver pod tells it. */
export interface ForeignRun {
  readonly submissionID: string;
  readonly podName: string;
  readonly createdAt: string;
  readonly sparkApplicationId?: string;
  readonly uiProxyBase?: string;
}

/** Each status of ours has a generation, and each write of Kubeflow's drops it. */
export function isInherited(status: ApplicationStatus | undefined): boolean {
  return stateOf(status) !== "" && status!.observedGeneration === undefined;
}

/** The states from which Kubeflow creates a driver before it writes the status. */
export function awaitsDriver(status: ApplicationStatus | undefined): boolean {
  return ["", "PENDING_RERUN", "RESUMING", "SUBMISSION_FAILED"].includes(stateOf(status));
}

/** Adds the fields that are ours alone, and changes none of Kubeflow's. */
export function addOwnFields(application: StoredApplication, run?: ForeignRun): ApplicationStatus {
  const { status = {} } = application;
  return {
    ...status,
    runNumber: status.runNumber ?? status.submissionAttempts,
    // The spec as it stands counts as the one that ran: nothing says otherwise, and a guess would run a job twice.
    specHash: storedRunHash(application.spec),
    ...(run && {
      sparkApplicationId: status.sparkApplicationId || run.sparkApplicationId,
      lastSubmissionAttemptTime: status.lastSubmissionAttemptTime ?? run.createdAt,
      uiProxyBase: run.uiProxyBase,
    }),
  };
}

/** The status that Kubeflow would have written, had it not stopped just after it created this driver. */
export function withUnrecordedRun(application: StoredApplication, run: ForeignRun): ApplicationStatus {
  const { runNumber, submissionAttempts = 0, executionAttempts = 0 } = application.status ?? {};
  const status = {
    // A pass of ours may have begun the next run as well, so its ID is spent.
    runNumber: (runNumber ?? submissionAttempts) + 1,
    submissionID: run.submissionID,
    submissionAttempts: submissionAttempts + 1,
    executionAttempts: executionAttempts + 1,
    driverInfo: { podName: run.podName },
  };
  return addOwnFields({ ...application, status: inState(status, "SUBMITTED") }, run);
}
