// Keeps the usage in a run's status current, and marks an attempt that has ended for its record.
import { contentHash } from "../../../api/content-hash";
import type { OperatorSettings } from "../../../api/install/settings";
import { isActive, stateOf, type ApplicationStatus } from "../../../api/spark-application/status";
import { costOf, meter, type Reservation } from "../../../core/runs/usage";
import type { TrackedPod } from "../observe/pod-ledger";

/** Usage grows all the time, so by itself it causes a status write only this often. */
export const USAGE_REFRESH_MS = 15 * 60_000;
const ID_LENGTH = 8;

export interface Accounting extends Pick<OperatorSettings, "rates" | "runRecords"> {
  readonly pods: readonly TrackedPod[];
  /** When this leader began to watch pods, in epoch milliseconds. */
  readonly watchedSince: number;
  readonly now: number;
}

function reservationsOf(pods: readonly TrackedPod[]): Record<string, Reservation> {
  return Object.fromEntries(
    pods.flatMap(({ metadata, reservation, ending, seenEndedAt }) => {
      if (!reservation) return [];
      // A container that never ran reports the Unix epoch as its end.
      const reported = Date.parse(ending?.time ?? "") / 1000;
      const end = reported >= reservation[2] ? reported : seenEndedAt && Math.floor(seenEndedAt / 1000);
      return [[metadata.uid.slice(0, ID_LENGTH), (end ? [...reservation, end] : reservation) as Reservation]];
    }),
  );
}

/** Returns `next` with its usage and, if an attempt ends with it, with the mark that the attempt needs a record. */
export function withAccounts(
  previous: ApplicationStatus,
  next: ApplicationStatus,
  accounting: Accounting,
): ApplicationStatus {
  const [wasActive, isStillActive] = [isActive(stateOf(previous)), isActive(stateOf(next))];
  if (isStillActive) return wasActive && needsMetering(previous, next, accounting) ? withUsage(next, accounting) : next;
  const closed = wasActive ? { ...withUsage(next, accounting), metering: undefined } : next;
  const hasEnded = wasActive || (next.submissionID !== undefined && next.submissionID !== previous.submissionID);
  return hasEnded && accounting.runRecords ? { ...closed, isRecordDue: true } : closed;
}

/** The end of a deleted pod must be written now, because the operator is about to forget the pod. */
function needsMetering(previous: ApplicationStatus, next: ApplicationStatus, { pods, now }: Accounting): boolean {
  if (!next.metering && !pods.some(({ reservation }) => reservation)) return false;
  const gone = Object.keys(reservationsOf(pods.filter(({ isGone }) => isGone)));
  const last = Date.parse(next.metering?.time ?? next.lastSubmissionAttemptTime!);
  return (
    now - last >= USAGE_REFRESH_MS ||
    gone.some((id) => next.metering?.pods[id]?.[3] === undefined) ||
    contentHash(next) !== contentHash(previous)
  );
}

export function withUsage(
  status: ApplicationStatus,
  { pods, rates, watchedSince, now }: Accounting,
): ApplicationStatus {
  const time = Math.floor((status.terminationTime ? Date.parse(status.terminationTime) : now) / 1000);
  const { usage, metering } = meter(status.metering, {
    pods: reservationsOf(pods),
    time,
    watchedSince: Math.floor(watchedSince / 1000),
  });
  return { ...status, metering, usage: rates ? { ...usage, cost: costOf(usage, rates) } : usage };
}
