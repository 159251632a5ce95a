import { toTimestamp } from "../../../api/condition";
import { fastStartStatus } from "../../../api/spark-application/fast-start";
import type { ApplicationSpec } from "../../../api/spark-application/spec";
import { isActive, isFinished, stateOf, type ApplicationStatus } from "../../../api/spark-application/status";
import { raiseMemory } from "../../../core/application/raise-memory";
import { executorsBlockedSince } from "./conditions";
import type { TrackedPod } from "../observe/pod-ledger";
import { countQuickSuccess, nextAttemptTime } from "./restart-policy";
import { followRun, inState, type Run } from "./run-progress";

/** How long a sidecar has to ship its last logs and exit before it is stopped. */
const SIDECAR_GRACE_MS = 10_000;

export interface Observation extends Run {
  readonly spec: ApplicationSpec;
  readonly status: ApplicationStatus;
  /** The spec's new hash, if an edit requires a new run. */
  readonly editedHash?: string;
  /** The value of the run-now annotation, or empty text. */
  readonly runNow?: string;
  /** The stack's default time to live, if the application would get it by finishing now. */
  readonly defaultTimeToLive?: number;
  readonly now: Date;
}

export type Step =
  /** Writes this status if it has changed, and reconciles again at `wakeAt` (epoch milliseconds). */
  | { readonly action: "record"; readonly status: ApplicationStatus; readonly wakeAt?: number }
  /** Deletes every object of the run, and writes this status once all of them are gone. */
  | { readonly action: "clean"; readonly status: ApplicationStatus }
  | { readonly action: "submit" | "stopDriver" | "deleteDriver" | "deleteApplication" };

/**
 * Chooses the next step of the application's state machine. A status write always separates cleaning from submitting.
 * Otherwise a reconcile repeated after a crash would delete the run that it had just started, and start it again.
 */
export function decide(observation: Observation): Step {
  const { spec, status, editedHash, runNow = "" } = observation;
  // Kueue edits the spec on every suspend and resume. Ignoring the edit is safe, as the next submission uses it anyway.
  const isSuspension = spec.suspend || ["SUSPENDING", "SUSPENDED"].includes(stateOf(status));
  if (editedHash && !isSuspension) return record({ ...markInvalidating(status, editedHash), observedRunNow: runNow });
  // A status without the field is new or from another operator, so an annotation that is already there is no request.
  if (runNow !== (status.observedRunNow ?? runNow)) return record(answerRunNow(status, runNow));
  return decideByState(observation);
}

/** A request never stops a run, and adds none to one that is about to start. */
function answerRunNow(status: ApplicationStatus, request: string): ApplicationStatus {
  const state = stateOf(status);
  const hasEnded = isFinished(state) || ["SUCCEEDING", "FAILING", "SUBMISSION_FAILED"].includes(state);
  return { ...(request && hasEnded ? markInvalidating(status, status.specHash!) : status), observedRunNow: request };
}

function decideByState(observation: Observation): Step {
  const { spec, status } = observation;
  switch (stateOf(status)) {
    case "":
    case "PENDING_RERUN":
    case "RESUMING":
      return spec.suspend ? record(markSuspending(status)) : { action: "submit" };
    case "SUBMITTED":
    case "RUNNING":
    case "UNKNOWN":
      return decideWhileActive(observation);
    case "SUCCEEDING":
    case "FAILING":
    case "SUBMISSION_FAILED":
      return decideAfterAttempt(observation);
    case "INVALIDATING":
      return decideWhenInvalidating(observation);
    case "SUSPENDING":
      return { action: "clean", status: inState(withoutRun(status), "SUSPENDED") };
    case "SUSPENDED":
      return record(spec.suspend ? status : inState(status, "RESUMING"));
    case "COMPLETED":
    case "FAILED":
      return decideWhenFinished(observation);
  }
}

/** A driver that could not mount its fast-start archive never ran, so it uses up no attempt and resets no count. */
function decideWhenInvalidating({ status, driver }: Observation): Step {
  const { runNumber, specHash, fastStart, submissionAttempts = 1, executionAttempts = 1 } = status;
  if (fastStart?.reason !== "Resubmitting")
    return { action: "clean", status: inState({ runNumber, specHash }, "PENDING_RERUN") };
  // The mount may have succeeded after all while no operator ran, and a driver that has started must not run twice.
  if (driver && hasStartedUndisturbed(driver))
    return record(inState({ ...status, fastStart: fastStartStatus("Mounted", driver) }, "SUBMITTED"));
  const attempts = { submissionAttempts: submissionAttempts - 1, executionAttempts: executionAttempts - 1 };
  return { action: "clean", status: inState({ ...withoutRun(status), ...attempts, fastStart }, "PENDING_RERUN") };
}

function hasStartedUndisturbed({ phase, isStopping, isGone }: TrackedPod): boolean {
  return phase !== "Pending" && !isStopping && !isGone;
}

export function markInvalidating(status: ApplicationStatus, specHash: string): ApplicationStatus {
  return { ...inState(skipRunNumber(status), "INVALIDATING"), specHash };
}

function markSuspending(status: ApplicationStatus): ApplicationStatus {
  return inState(skipRunNumber(status), "SUSPENDING");
}

/** Skips a run number. A crash may have left the next run started but unrecorded, so its ID must not be reused. */
function skipRunNumber(status: ApplicationStatus): ApplicationStatus {
  return { ...status, runNumber: (status.runNumber ?? 0) + 1 };
}

function withoutRun(status: ApplicationStatus): ApplicationStatus {
  const {
    sparkApplicationId,
    terminationTime,
    defaultLimits,
    driverInfo,
    executorState,
    failedExecutors,
    failureCause,
    fastStart,
    historyServer,
    historyUrl,
    image,
    lastExecutorFailure,
    logUrl,
    sizes,
    usage,
    uiPort,
    uiProxyBase,
    ...kept
  } = status;
  return kept;
}

function record(status: ApplicationStatus, ...wakeTimes: (number | undefined)[]): Step {
  const wakeAt = Math.min(...wakeTimes.map((time) => time ?? Infinity));
  return { action: "record", status, wakeAt: wakeAt === Infinity ? undefined : wakeAt };
}

function decideWhileActive(observation: Observation): Step {
  const { spec, status, now } = observation;
  const [limits, submitted] = [{ ...status.defaultLimits, ...spec }, Date.parse(status.lastSubmissionAttemptTime!)];
  const deadlines = {
    driver: secondsAfter(submitted, limits.startDeadlineSeconds),
    executors: secondsAfter(executorsBlockedSince(status), limits.executorStartDeadlineSeconds),
    run: secondsAfter(submitted, limits.runDeadlineSeconds),
  };
  const next = countQuickSuccess(spec.restartPolicy ?? {}, status, followRun(status, observation, now, deadlines));
  // A run that has ended keeps its result, because suspending it would run the application again on resume.
  if (spec.suspend && isActive(stateOf(next))) return record(markSuspending(next));
  if (!isActive(stateOf(next))) return record(next);
  if (stateOf(next) === "SUBMITTED") return record(next, deadlines.driver, deadlines.run);
  const isBlocked = stateOf(next) === "RUNNING" && observation.executorBlocker;
  return record(next, isBlocked ? deadlines.executors : undefined, deadlines.run);
}

function secondsAfter(start: number | undefined, seconds: number | undefined): number | undefined {
  return start && seconds ? start + seconds * 1000 : undefined;
}

function decideAfterAttempt(observation: Observation): Step {
  const { spec, status, driver } = observation;
  if (driver && !driver.ending && !driver.isStopping && !driver.isGone) return endDriver(driver, status);
  const raisedMemory = raiseMemory(spec, status);
  // A run that gets more memory is worth a retry although its failure was no disruption.
  const due = nextAttemptTime({ ...spec.restartPolicy, ...(raisedMemory && { onlyAfterDisruption: false }) }, status);
  if (due === undefined) return markFinished(observation);
  return decideRetry({ ...status, ...(raisedMemory && { raisedMemory }) }, observation, due);
}

function decideRetry(next: ApplicationStatus, { spec, status, now }: Observation, due: number): Step {
  if (spec.suspend) return record(markSuspending(next));
  if (due > now.getTime()) return record(status, due);
  return { action: "clean", status: inState(withoutRun(next), "PENDING_RERUN") };
}

/**
 * Ends a driver that missed a deadline, or it could still do its work after the run has failed. One that ran too long
 * keeps its pod, because its log shows where it was stuck.
 */
function endDriver({ phase }: TrackedPod, { failureCause }: ApplicationStatus): Step {
  return { action: failureCause === "RunDeadline" && phase === "Running" ? "stopDriver" : "deleteDriver" };
}

function markFinished({ status, defaultTimeToLive, now }: Observation): Step {
  const timed = {
    ...status,
    ...(defaultTimeToLive && { defaultLimits: { ...status.defaultLimits, timeToLiveSeconds: defaultTimeToLive } }),
    terminationTime: status.terminationTime ?? toTimestamp(now),
  };
  if (stateOf(status) === "SUCCEEDING") return record(inState(timed, "COMPLETED"));
  const failed = inState(timed, "FAILED", status.applicationState!.errorMessage);
  return stateOf(status) === "SUBMISSION_FAILED" ? { action: "clean", status: failed } : record(failed);
}

function decideWhenFinished({ spec, status, driver, now }: Observation): Step {
  if (!status.terminationTime) return record({ ...status, terminationTime: toTimestamp(now) });
  const ended = Date.parse(status.terminationTime);
  const expiry = ended + ({ ...status.defaultLimits, ...spec }.timeToLiveSeconds ?? Infinity) * 1000;
  const hasSidecars = driver?.phase === "Running" && !driver.isStopping && !driver.isGone;
  const sidecarDeadline = hasSidecars ? ended + SIDECAR_GRACE_MS : Infinity;
  if (now.getTime() >= expiry) return { action: "deleteApplication" };
  if (now.getTime() >= sidecarDeadline) return { action: "stopDriver" };
  return record(status, expiry, sidecarDeadline);
}
