// Keeps the usage in a run's status current.
import { toTimestamp } from "../../../api/condition";
import { contentHash } from "../../../api/content-hash";
import type { ApplicationStatus } from "../../../api/spark-application/status";
import { costOf, meter, type Reservation } from "../../../core/runs";
import { attemptsOf, type AttemptUsage } from "../../../core/totals";
import type { Observation, RunPods } from "./observation";
import { shortIdOf, type TrackedPod } from "./pods";
import { hasActiveRun } from "./states";

/** Usage grows all the time, so by itself it causes a status write only this often. */
export const USAGE_REFRESH_MS = 15 * 60_000;
/** The operator also keeps them in memory, so an attempt is lost only if it restarts while this many are not added. */
const MAX_ENDED_ATTEMPTS = 10;

const podsOf = ({ driver, executors }: RunPods): readonly TrackedPod[] => (driver ? [driver, ...executors] : executors);

function reservationsOf(pods: readonly TrackedPod[]): Record<string, Reservation> {
  return Object.fromEntries(
    pods.flatMap((pod) => {
      const { reservation, ending, seenEndedAt } = pod;
      if (!reservation) return [];
      // A container that never ran reports the Unix epoch as its end.
      const reported = Date.parse(ending?.time ?? "") / 1000;
      const end = reported >= reservation[2] ? reported : seenEndedAt && Math.floor(seenEndedAt / 1000);
      return [[shortIdOf(pod), (end ? [...reservation, end] : reservation) as Reservation]];
    }),
  );
}

/** Returns the next status with its usage brought up to date, if that is due. */
export function withMetering(observation: Observation, next: ApplicationStatus): ApplicationStatus {
  if (!hasActiveRun(observation.status)) return next;
  if (!hasActiveRun(next)) return { ...withUsage(observation, next), metering: undefined };
  return needsMetering(observation, next) ? withUsage(observation, next) : next;
}

/** Returns whether a pod's size is not the one that the status is counting. */
function isAnyResized(pods: readonly TrackedPod[], { metering }: ApplicationStatus): boolean {
  return Object.entries(reservationsOf(pods)).some(([id, [cores, gibibytes]]) => {
    const counted = metering?.pods[id];
    return counted && (counted[0] !== cores || counted[1] !== gibibytes);
  });
}

/**
 * The end of a deleted pod must be written now, because the operator is about to forget the pod. So must a resize,
 * because nothing else keeps its time.
 */
function needsMetering(observation: Observation, next: ApplicationStatus): boolean {
  const pods = podsOf(observation);
  if (!next.metering && !pods.some(({ reservation }) => reservation)) return false;
  const gone = Object.keys(reservationsOf(pods.filter(({ isGone }) => isGone)));
  const last = Date.parse(next.metering?.time ?? next.lastSubmissionAttemptTime!);
  return (
    observation.now.getTime() - last >= USAGE_REFRESH_MS ||
    gone.some((id) => next.metering?.pods[id]?.[3] === undefined) ||
    isAnyResized(pods, next) ||
    contentHash(next) !== contentHash(observation.status)
  );
}

export function withUsage(observation: Observation, status: ApplicationStatus): ApplicationStatus {
  const { settings, watchedSince, now } = observation;
  const { usage, metering } = meter(status.metering, {
    pods: reservationsOf(podsOf(observation)),
    time: Math.floor((status.terminationTime ? Date.parse(status.terminationTime) : now.getTime()) / 1000),
    watchedSince: Math.floor(watchedSince / 1000),
  });
  return { ...status, metering, usage: settings.rates ? { ...usage, cost: costOf(usage, settings.rates) } : usage };
}

type EndedAttempt = NonNullable<ApplicationStatus["endedAttempts"]>[number];

/** `metered` is a status with the final usage of the attempt that was active. */
function endedAttempt({ metadata, status, now }: Observation, metered: ApplicationStatus): EndedAttempt[] {
  const { submissionID, lastSubmissionAttemptTime } = status;
  const { coreSeconds = 0, memoryGiBSeconds = 0 } = metered.usage ?? {};
  if (!hasActiveRun(status) || !submissionID || coreSeconds + memoryGiBSeconds === 0) return [];
  const observedTime = toTimestamp(now);
  const endTime = metered.terminationTime ?? observedTime;
  const times = { startTime: lastSubmissionAttemptTime ?? endTime, endTime, observedTime };
  return [{ submissionID, applicationUID: metadata.uid, ...times, coreSeconds, memoryGiBSeconds }];
}

/** Keeps the usage of each ended attempt through retries and edits, so that any leader can add it to the totals. */
export function withEndedAttempts(observation: Observation, next: ApplicationStatus): ApplicationStatus {
  if (!observation.settings.usageTotals) return next;
  const earlier = observation.status.endedAttempts ?? [];
  const all = [...earlier, ...(hasActiveRun(next) ? [] : endedAttempt(observation, next))];
  return all.length > 0 ? { ...next, endedAttempts: all.slice(-MAX_ENDED_ATTEMPTS) } : next;
}

/** Returns the usage of a deleted application's active attempt. `metered` is the status that its record is built from. */
export function lastUsageOf(observation: Observation, metered: ApplicationStatus): AttemptUsage | undefined {
  return attemptsOf({ ...observation, status: { endedAttempts: endedAttempt(observation, metered) } })[0];
}
