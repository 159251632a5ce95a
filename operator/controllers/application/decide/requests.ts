// What a user asks for by editing the spec, or by setting the run-now annotation.
import { warning, type Event } from "../../../api/event";
import { InvalidInput } from "../../../api/invalid-input";
import { ANNOTATIONS, runNowRequest } from "../../../api/labels";
import { isFinished, stateOf, type ApplicationStatus } from "../../../api/spark-application/status";
import type { Decision } from "./decision";
import type { Observation } from "./observation";
import { markInvalidating } from "./states";

/** Returns undefined if nothing has been asked for. */
export function answerRequest(observation: Observation, status: ApplicationStatus): Decision | undefined {
  const runNow = runNowRequest(observation.metadata);
  const hash = editedHash(observation, status);
  // Kueue edits the spec on every suspend and resume. Ignoring the edit is safe, as the next submission uses it anyway.
  const isSuspension = observation.spec.suspend || ["SUSPENDING", "SUSPENDED"].includes(stateOf(status));
  if (hash && !isSuspension) return { status: { ...markInvalidating(status, hash), observedRunNow: runNow } };
  // A status without the field is new or from another operator, so an annotation that is already there is no request.
  return runNow === (status.observedRunNow ?? runNow) ? undefined : { status: answerRunNow(status, runNow) };
}

/** A request never stops a run, and adds none to one that is about to start. */
function answerRunNow(status: ApplicationStatus, request: string): ApplicationStatus {
  const state = stateOf(status);
  const hasEnded = isFinished(state) || ["SUCCEEDING", "FAILING", "SUBMISSION_FAILED"].includes(state);
  return { ...(request && hasEnded ? markInvalidating(status, status.specHash!) : status), observedRunNow: request };
}

/** Returns whether the spec has changed since `status` was written, in a way that may concern its run. */
function isEdited({ metadata, status: read }: Observation, { specHash, submissionID }: ApplicationStatus): boolean {
  if (!specHash || read.observedGeneration === metadata.generation) return false;
  return !submissionID || metadata.annotations?.[ANNOTATIONS.keepsRun] !== submissionID;
}

/** Returns the spec's new hash if an edit requires a new run. An invalid edit leaves the current run alone. */
function editedHash(observation: Observation, status: ApplicationStatus): string | undefined {
  const { parsed } = observation;
  if (!parsed || parsed instanceof InvalidInput || !isEdited(observation, status)) return undefined;
  return parsed.hash === status.specHash ? undefined : parsed.hash;
}

/**
 * Returns the generation that the next status describes. While an edit still has to cause its run, that is an earlier
 * one, so that the next reconcile finds the edit again.
 */
export function observedGeneration(observation: Observation, next: ApplicationStatus): number {
  const { metadata, spec, status } = observation;
  const appliesOnResume = spec.suspend || ["SUSPENDED", "RESUMING"].includes(stateOf(next));
  if (appliesOnResume || !editedHash(observation, next)) return metadata.generation!;
  return status.observedGeneration ?? metadata.generation! - 1;
}

export function invalidEditEvents(observation: Observation): Event[] {
  const { parsed, status } = observation;
  const isInvalidEdit = parsed instanceof InvalidInput && isEdited(observation, status);
  return isInvalidEdit ? [warning("SparkApplicationSpecUpdateFailed", parsed.message)] : [];
}
