// The past ticks that a backfill covers, and their runs.
import { DAY_MS } from "../../api/duration";
import { refuse } from "../../api/invalid-input";
import { isOwnedBy } from "../../api/kinds";
import { labelsOf } from "../../api/labels";
import type { StoredSchedule } from "../../api/scheduled-application/kind";
import type { StoredApplication } from "../../api/spark-application/kind";
import { isFinished, stateOf } from "../../api/spark-application/status";
import type { TickHistory } from "./memory";
import { buildRun, type NewRun } from "./runs";
import { inZone, parseTimetable, type Timetable } from "./timetable";

export const MAX_BACKFILL_TICKS = 1000;

/** No zone's day begins this long before the same day in UTC. */
const MAX_ZONE_LEAD_MS = 15 * 3_600_000;
const BOUND = /^(\d{4}-\d\d-\d\d)(T\d\d:\d\d(:\d\d)?(Z|[-+]\d\d:\d\d))?$/;

/** Both ends are included. Each is a date in the schedule's zone, or a time with an offset. */
export interface Range {
  readonly from: string;
  readonly to: string;
}

/** Returns the ticks of a range that have passed, oldest first. Throws InvalidInput. */
export function ticksIn(schedule: StoredSchedule, { from, to }: Range, now: number): number[] {
  const { spec } = schedule;
  const timetable = parseTimetable(spec);
  const { first } = parseBound("--from", from, timetable);
  const end = parseBound("--to", to, timetable);
  if (end.last < first) refuse("--to", to, `is before --from, which is ${from}: swap them`);
  if (end.first > now)
    refuse("--to", to, "is in the future, where the schedule itself starts the runs: give an earlier one");
  const anchor = anchorOf(schedule, timetable);
  const ticks: number[] = [];
  const last = Math.min(end.last, now);
  for (let tick = timetable.after(first - 1, anchor); tick <= last; tick = timetable.after(tick, anchor)) {
    if (ticks.push(tick) > MAX_BACKFILL_TICKS)
      refuse("--from", from, `leaves more than ${MAX_BACKFILL_TICKS} ticks until ${to}: backfill a shorter range`);
  }
  return ticks.length > 0
    ? ticks
    : refuse("--from", from, `leaves no past tick of "${spec.schedule}" until ${to}: widen the range`);
}

/** An interval's past ticks are counted back from its next one. */
function anchorOf({ spec, status = {} }: StoredSchedule, { id }: Timetable): number | undefined {
  if (!id.startsWith("@every")) return undefined;
  if (status.nextRun && status.observedSchedule === id) return Date.parse(status.nextRun);
  return refuse("spec.schedule", spec.schedule, "has no ticks until the operator has seen it: try again later");
}

/** Returns the first and the last millisecond that a bound stands for. */
function parseBound(key: string, text: string, { zone }: Timetable): { first: number; last: number } {
  const [, date = "", time] = BOUND.exec(text) ?? [];
  const parsed = Date.parse(text);
  const midnight = Date.parse(date);
  // Date.parse takes 30 February for a day in March.
  if (!(parsed >= 0) || !(midnight >= 0) || !new Date(midnight).toISOString().startsWith(date))
    refuse(key, text, "is not a date or a time: write one such as 2026-03-29 or 2026-03-29T02:00+01:00");
  if (time) return { first: parsed, last: parsed };
  return { first: startOfDay(midnight, zone), last: startOfDay(midnight + DAY_MS, zone) - 1 };
}

function startOfDay(utcMidnight: number, timeZone: string): number {
  const date = inZone(utcMidnight, "UTC").slice(0, 10);
  const days = parseTimetable({ schedule: "@daily", timeZone });
  let start = days.after(utcMidnight - MAX_ZONE_LEAD_MS);
  while (inZone(start, timeZone) < date) start = days.after(start);
  return start;
}

export type BackfillStep = "start" | "wait" | "completed" | "unknown" | "name taken";

/** Chooses what a backfill does about a tick, given the application that has the name of the tick's run. */
export function backfillStep(
  schedule: StoredSchedule,
  { existing, history, rerun }: { existing?: StoredApplication; history: TickHistory; rerun: boolean },
): BackfillStep {
  if (!existing) return rerun || history === "not completed" ? "start" : history;
  if (!isOwnedBy(existing.metadata, schedule.metadata)) return "name taken";
  return rerun && isFinished(stateOf(existing.status)) ? "start" : "wait";
}

/** The run has its tick's usual name, so that nobody else starts that tick, and stays for the user to inspect. */
export function buildBackfillRun(schedule: StoredSchedule, tick: number): NewRun {
  const { metadata, spec } = buildRun(schedule, tick, { zone: parseTimetable(schedule.spec).zone, now: tick });
  if (spec.restartPolicy?.type === "Always")
    refuse("spec.template.restartPolicy.type", "Always", "would never let a run finish: use OnFailure");
  const labels = { ...metadata.labels, [labelsOf(schedule).backfill]: schedule.metadata.name };
  return { metadata: { ...metadata, labels }, spec: { ...spec, timeToLiveSeconds: undefined } };
}
