import { toTimestamp } from "../../api/condition";
import { contentHash } from "../../api/content-hash";
import { byAge } from "../../api/kinds";
import { runNowRequest } from "../../api/labels";
import type { ScheduleSpec, ScheduleStatus, StoredSchedule } from "../../api/scheduled-application/kind";
import type { StoredApplication } from "../../api/spark-application/kind";
import { isFinished, stateOf } from "../../api/spark-application/status";
import { runName, type RunTrigger } from "../../core/schedule/runs";
import type { Timetable } from "../../core/schedule/timetable";

/** Without a limit, a frequent schedule would flood the namespace with events after days of downtime. */
const MAX_SKIP_EVENTS = 100;

/** An application that a schedule started. */
export type Run = Omit<StoredApplication, "spec">;

export interface ScheduleObservation extends StoredSchedule {
  readonly timetable: Timetable;
  readonly runs: readonly Run[];
  readonly now: number;
}

export interface SchedulePlan {
  readonly start?: RunTrigger;
  /** The value of the run-now annotation that this plan handles. */
  readonly request?: string;
  /** The unfinished runs that must be gone before the new run starts. */
  readonly replace: readonly Run[];
  /** One message for each tick that starts no run. */
  readonly skips: readonly string[];
  readonly nextRun: number;
}

/** Plans the run that the run-now annotation requests, even if the schedule is suspended. Ticks are not affected. */
export function planRunNow(observation: ScheduleObservation): SchedulePlan | undefined {
  const { metadata, spec, status = {}, runs } = observation;
  const request = runNowRequest(metadata);
  if (!request || request === status.observedRunNow) return undefined;
  // Hashing the last run's name as well gives a new run name when an annotation value is reused.
  const start = `now-${contentHash([request, status.lastRunName]).slice(0, 8)}`;
  const plan = { request, replace: [], skips: [], nextRun: dueTick(observation) };
  const name = runName(metadata.name, start);
  const unfinished = runs.filter((run) => !isFinished(stateOf(run.status)) && run.metadata.name !== name);
  if (spec.concurrencyPolicy !== "Forbid" || !unfinished[0]) {
    return { ...plan, start, replace: spec.concurrencyPolicy === "Replace" ? unfinished : [] };
  }
  return { ...plan, skips: [`The requested run was skipped: ${forbidMessage(unfinished[0])}`] };
}

function forbidMessage({ metadata }: Run): string {
  return `${metadata.name} has not finished, and concurrencyPolicy is Forbid`;
}

/** Plans the run for the tick that is due. Ticks missed during downtime or suspension collapse into one late run. */
export function planTick(observation: ScheduleObservation): SchedulePlan {
  const { metadata, spec, timetable, runs, now } = observation;
  const due = dueTick(observation);
  const idle = { replace: [], skips: [] };
  if (spec.suspend || due > now) return { ...idle, nextRun: due };
  // This tick's run exists, but a crash left it unrecorded. Record it now, and leave later ticks to the next reconcile.
  if (runs.some((run) => run.metadata.name === runName(metadata.name, due)))
    return { ...idle, start: due, nextRun: timetable.after(due, due) };

  const unrecorded = unrecordedStart(observation, due);
  if (unrecorded) return { ...idle, nextRun: timetable.after(unrecorded, due) };

  const nextRun = timetable.after(now, due);
  const skips = missedTicks(timetable, due, now);
  const unfinished = runs.filter(({ status }) => !isFinished(stateOf(status)));
  if (spec.concurrencyPolicy === "Forbid" && unfinished[0]) {
    const skip = `${skipMessage(due)}: ${forbidMessage(unfinished[0])}`;
    return { replace: [], skips: [skip, ...skips], nextRun };
  }
  return { start: due, replace: spec.concurrencyPolicy === "Replace" ? unfinished : [], skips, nextRun };
}

/**
 * Returns the stored next tick, unless the schedule has been edited since. A status from Kubeflow has no
 * `observedSchedule`, so its tick is trusted.
 */
function dueTick({ status = {}, timetable, now }: ScheduleObservation): number {
  const isCurrent = (status.observedSchedule ?? timetable.id) === timetable.id;
  return status.nextRun && isCurrent ? Date.parse(status.nextRun) : timetable.after(now);
}

/**
 * Returns when Kubeflow started this tick's run, if it stopped before recording the run. Kubeflow names runs after the
 * current time rather than the tick, so the run is found by its creation time.
 */
function unrecordedStart({ status, runs }: ScheduleObservation, due: number): number | undefined {
  if (status?.observedSchedule !== undefined) return undefined;
  return runs.map(({ metadata }) => Date.parse(metadata.creationTimestamp!)).find((created) => created >= due);
}

const skipMessage = (tick: number): string => `The run due at ${toTimestamp(new Date(tick))} was skipped`;

function missedTicks(timetable: Timetable, due: number, now: number): string[] {
  const skips: string[] = [];
  for (let tick = timetable.after(due, due); tick <= now; tick = timetable.after(tick, due)) {
    if (skips.length === MAX_SKIP_EVENTS)
      return [...skips, `${skipMessage(tick)}, and so were all later ones until now`];
    skips.push(`${skipMessage(tick)}: an earlier run was still overdue`);
  }
  return skips;
}

export interface History extends Required<Pick<ScheduleStatus, "pastSuccessfulRunNames" | "pastFailedRunNames">> {
  readonly expired: readonly Run[];
}

export function historyOf(spec: ScheduleSpec, runs: readonly Run[]): History {
  const newestFirst = runs.toSorted(byAge).reverse();
  const inState = (state: string): Run[] => newestFirst.filter(({ status }) => stateOf(status) === state);
  const [completed, failed] = [inState("COMPLETED"), inState("FAILED")];
  const { successfulRunHistoryLimit = 1, failedRunHistoryLimit = 1 } = spec;
  return {
    pastSuccessfulRunNames: completed.slice(0, successfulRunHistoryLimit).map(({ metadata }) => metadata.name),
    pastFailedRunNames: failed.slice(0, failedRunHistoryLimit).map(({ metadata }) => metadata.name),
    expired: [...completed.slice(successfulRunHistoryLimit), ...failed.slice(failedRunHistoryLimit)],
  };
}

/** Returns the result of the newest finished run, which may be one that has been pruned since it was recorded. */
export function lastResultOf({ status }: StoredSchedule, runs: readonly Run[]): ScheduleStatus["lastResult"] {
  const newest = runs.toSorted(byAge).findLast((run) => isFinished(stateOf(run.status)));
  if (!newest) return status?.lastResult;
  const { name: runName, creationTimestamp } = newest.metadata;
  const result = { state: stateOf(newest.status), runName, startTime: creationTimestamp! };
  return result.startTime >= (status?.lastResult?.startTime ?? "") ? result : status?.lastResult;
}
