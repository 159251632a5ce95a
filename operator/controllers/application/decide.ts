import { toTimestamp } from "../../api/condition";
import type { ApplicationSpec } from "../../api/spark-application/spec";
import { isActive, stateOf, type ApplicationStatus } from "../../api/spark-application/status";
import { nextAttemptTime } from "./restart-policy";
import { followRun, inState, type Run } from "./run-progress";

/** Time for a sidecar to ship its last logs and leave on its own. */
const SIDECAR_GRACE_MS = 10_000;

export interface Observation extends Run {
  readonly spec: ApplicationSpec;
  readonly status: ApplicationStatus;
  /** The spec's new hash, if an edit calls for a new run. */
  readonly editedHash?: string;
  readonly now: Date;
}

export type Step =
  /** Write this status, if it differs. Look again at `wakeAt` even if nothing changes. */
  | { readonly action: "record"; readonly status: ApplicationStatus; readonly wakeAt?: number }
  /** Delete every object of the run, and write this status once all are gone. */
  | { readonly action: "clean"; readonly status: ApplicationStatus }
  | { readonly action: "submit" | "stopSidecars" | "deleteDriver" | "deleteApplication" };

/**
 * The state machine. A status write always stands between cleaning and submitting: otherwise a pass repeated after a
 * crash would clean away the run that it had just begun, and begin it again.
 */
export function decide(observation: Observation): Step {
  const { spec, status, editedHash } = observation;
  // Kueue edits the spec whenever it suspends or resumes. The next submission takes the edit up in any case.
  const isSuspension = spec.suspend || ["SUSPENDING", "SUSPENDED"].includes(stateOf(status));
  if (editedHash && !isSuspension) return record(markInvalidating(status, editedHash));
  switch (stateOf(status)) {
    case "":
    case "PENDING_RERUN":
    case "RESUMING":
      return spec.suspend ? record(suspending(status)) : { action: "submit" };
    case "SUBMITTED":
    case "RUNNING":
    case "UNKNOWN":
      return whileActive(observation);
    case "SUCCEEDING":
    case "FAILING":
    case "SUBMISSION_FAILED":
      return afterAttempt(observation);
    case "INVALIDATING":
      return {
        action: "clean",
        status: inState({ runNumber: status.runNumber, specHash: status.specHash }, "PENDING_RERUN"),
      };
    case "SUSPENDING":
      return { action: "clean", status: inState(withoutRun(status), "SUSPENDED") };
    case "SUSPENDED":
      return record(spec.suspend ? status : inState(status, "RESUMING"));
    case "COMPLETED":
    case "FAILED":
      return whenFinished(observation);
  }
}

export function markInvalidating(status: ApplicationStatus, specHash: string): ApplicationStatus {
  return { ...inState(skippingRun(status), "INVALIDATING"), specHash };
}

function suspending(status: ApplicationStatus): ApplicationStatus {
  return inState(skippingRun(status), "SUSPENDING");
}

/** A crash may have left the next run begun and unrecorded. It is about to be cleaned away, so its ID is spent. */
function skippingRun(status: ApplicationStatus): ApplicationStatus {
  return { ...status, runNumber: (status.runNumber ?? 0) + 1 };
}

function withoutRun(status: ApplicationStatus): ApplicationStatus {
  const {
    sparkApplicationId,
    terminationTime,
    driverInfo,
    executorState,
    failureCause,
    historyUrl,
    uiPort,
    uiProxyBase,
    ...kept
  } = status;
  return kept;
}

function record(status: ApplicationStatus, wakeAt?: number): Step {
  return { action: "record", status, wakeAt };
}

function whileActive(observation: Observation): Step {
  const { spec, status, now } = observation;
  const deadline =
    spec.startDeadlineSeconds && Date.parse(status.lastSubmissionAttemptTime!) + spec.startDeadlineSeconds * 1000;
  const next = followRun(status, observation, now, deadline);
  // A run that has ended keeps its result: suspending it would run a finished job again.
  if (spec.suspend && isActive(stateOf(next))) return record(suspending(next));
  return record(next, stateOf(next) === "SUBMITTED" ? deadline : undefined);
}

function afterAttempt(observation: Observation): Step {
  const { spec, status, driver, now } = observation;
  // A driver that missed its start deadline must not start after all.
  if (driver && !driver.ending && !driver.isStopping && !driver.isGone) return { action: "deleteDriver" };
  const due = nextAttemptTime(spec.restartPolicy ?? {}, status);
  if (due === undefined) return conclude(status, now);
  if (spec.suspend) return record(suspending(status));
  if (due > now.getTime()) return record(status, due);
  return { action: "clean", status: inState(withoutRun(status), "PENDING_RERUN") };
}

function conclude(status: ApplicationStatus, now: Date): Step {
  const timed = { ...status, terminationTime: status.terminationTime ?? toTimestamp(now) };
  if (stateOf(status) === "SUCCEEDING") return record(inState(timed, "COMPLETED"));
  const failed = inState(timed, "FAILED", status.applicationState!.errorMessage);
  return stateOf(status) === "SUBMISSION_FAILED" ? { action: "clean", status: failed } : record(failed);
}

function whenFinished({ spec, status, driver, now }: Observation): Step {
  if (!status.terminationTime) return record({ ...status, terminationTime: toTimestamp(now) });
  const ended = Date.parse(status.terminationTime);
  const expiry = ended + (spec.timeToLiveSeconds ?? Infinity) * 1000;
  const hasSidecars = driver?.phase === "Running" && !driver.isStopping && !driver.isGone;
  const sidecarDeadline = hasSidecars ? ended + SIDECAR_GRACE_MS : Infinity;
  if (now.getTime() >= expiry) return { action: "deleteApplication" };
  if (now.getTime() >= sidecarDeadline) return { action: "stopSidecars" };
  const wakeAt = Math.min(expiry, sidecarDeadline);
  return record(status, wakeAt === Infinity ? undefined : wakeAt);
}
