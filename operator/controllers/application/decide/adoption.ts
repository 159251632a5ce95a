// Converts a status written by Kubeflow's operator into one from which the state machine can continue.
import { isOwnedBy, POD } from "../../../api/kinds";
import { storedRunHash } from "../../../api/spark-application/parse";
import { isActive, stateOf, type ApplicationStatus } from "../../../api/spark-application/status";
import { deletion, type Decision, type Step } from "./decision";
import type { ForeignRun, Observation } from "./observation";
import { inState } from "./states";

/** Returns whether Kubeflow wrote the status. This operator always sets `observedGeneration`, and Kubeflow drops it. */
export function isInherited(status: ApplicationStatus | undefined): boolean {
  return stateOf(status) !== "" && status!.observedGeneration === undefined;
}

export function needsAdoption({ status, foreign }: Observation): boolean {
  return foreign !== undefined || isInherited(status);
}

export function adopt(observation: Observation): Decision {
  const { metadata, status, foreign } = observation;
  if (!foreign) return { status: withOwnFields(observation, status) };
  // Without their webhook, older Kubeflow versions set no owner reference, and deleted the pod themselves.
  const steps: Step[] = isOwnedBy(foreign.pod, metadata) ? [] : [{ action: "adoptDriver", pod: foreign.pod }];
  if (foreign.submissionID !== status.submissionID)
    return { steps, status: withOwnFields(observation, withUnrecordedRun(status, foreign), foreign) };
  const state = stateOf(status);
  // This operator enters these states only after the previous run is gone, so no later step would delete this driver.
  if (state === "PENDING_RERUN" || state === "RESUMING") steps.push(deletion(POD, foreign.pod));
  return { steps, status: withOwnFields(observation, status, isActive(state) ? foreign : undefined) };
}

/** Adds the status fields that only this operator uses, and keeps the values that Kubeflow wrote. */
function withOwnFields({ spec }: Observation, status: ApplicationStatus, run?: ForeignRun): ApplicationStatus {
  return {
    ...status,
    runNumber: status.runNumber ?? status.submissionAttempts,
    // Assume that the current spec is the one that ran, because a different hash would run the application again.
    specHash: storedRunHash(spec),
    ...(run && {
      sparkApplicationId: status.sparkApplicationId || run.sparkApplicationId,
      lastSubmissionAttemptTime: status.lastSubmissionAttemptTime ?? run.pod.creationTimestamp,
      uiProxyBase: run.uiProxyBase,
    }),
  };
}

/** Returns the status that Kubeflow would have written if it had not stopped just after creating this driver. */
function withUnrecordedRun(status: ApplicationStatus, run: ForeignRun): ApplicationStatus {
  const { runNumber, submissionAttempts = 0, executionAttempts = 0 } = status;
  const submitted = {
    // This operator may also have started the next run, so skip that run number.
    runNumber: (runNumber ?? submissionAttempts) + 1,
    submissionID: run.submissionID,
    submissionAttempts: submissionAttempts + 1,
    executionAttempts: executionAttempts + 1,
    driverInfo: { podName: run.pod.name },
  };
  return inState(submitted, "SUBMITTED");
}
