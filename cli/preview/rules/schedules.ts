// The stack's schedules.
import { isDeepStrictEqual } from "node:util";
import { InvalidInput, orInvalid } from "../../../operator/api/invalid-input";
import { SCHEDULED_APPLICATION, type ScheduleSpec } from "../../../operator/api/scheduled-application/kind";
import { isTree } from "../../../operator/api/tree";
import { inZone, parseTimetable } from "../../../operator/core/schedule";
import type { ResourceChange } from "../plan/changes";
import { valueAt } from "../plan/field-diff";
import { code, listed } from "../text/markdown";
import { UNKNOWN } from "../text/masking";
import { asksForRun } from "./jobs";
import { loss, onKind, type Plan, type Said } from "./rule";

const RUN_TIMES_SHOWN = 3;

export const schedules = onKind(SCHEDULED_APPLICATION.kind, (change, plan) => {
  const { action, name, before, after } = change;
  if (action === "delete") return describeRemoval(change, plan);
  const subject = `the schedule ${code(name)}`;
  const next = nextRuns(after!.spec, action === "update" ? before!.spec : undefined, plan.now);
  if (action !== "update") return [action === "replace" && describeRemoval(change, plan), `Adds ${subject}.${next}`];
  return [
    `Changes ${subject} from its next run. Runs in progress are not restarted.${next}`,
    asksForRun(change) && `Starts a run of ${subject} now.`,
  ];
});

/** Pulumi shows a rename as one deletion and one creation, so a new schedule with the same spec is taken for one. */
function successorsOf({ kind, name, before, after }: ResourceChange, { changes }: Plan): string[] {
  if (after) return [name];
  const added = changes.filter((each) => each.kind === kind && !each.before);
  const copies = added.filter((each) => isDeepStrictEqual(each.after!.spec, before!.spec));
  return (copies.length > 0 ? copies : added).map((each) => each.name);
}

function describeRemoval(change: ResourceChange, plan: Plan): Said {
  const successors = listed(successorsOf(change, plan));
  const forgets = ` If ${successors} takes its place, that does not know which ticks have completed, so a backfill would run them again.`;
  const name = code(change.movedFrom ?? change.name);
  return loss(`Deletes the schedule ${name} with its runs, and stops any that is running.${successors && forgets}`);
}

/** Returns a sentence with a leading space, or nothing if the spec is secret or not known yet. */
function nextRuns(given: unknown, earlier: unknown, now: number): string {
  if (!isTree(given) || [given.schedule, given.timeZone].includes(UNKNOWN)) return "";
  const spec = given as ScheduleSpec;
  if (spec.suspend) return " It is suspended.";
  const timetable = orInvalid(() => parseTimetable(spec));
  if (timetable instanceof InvalidInput) return "";
  const isInterval = timetable.id.startsWith("@every");
  // An interval's ticks count from the time it was set. Only the live status has that time, so the next tick is unknown
  // here.
  if (isInterval && valueAt(earlier, "schedule") === spec.schedule)
    return ` It keeps its times, ${code(timetable.id)}.`;
  let time = now;
  const times = Array.from({ length: RUN_TIMES_SHOWN }, () => inZone((time = timetable.after(time)), timetable.zone));
  return ` Its next runs${isInterval ? ", if it is applied now" : ""}: ${times.map(code).join(", ")}.`;
}
