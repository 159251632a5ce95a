import { Cron } from "croner";
import { DURATION, durationSeconds } from "../../api/duration";
import { refuse } from "../../api/invalid-input";
import type { ScheduleSpec } from "../../api/scheduled-application/kind";
import { ownValue } from "../../api/tree";

const KEY = "spec.schedule";
const MAX_LENGTH = 512;
const MAX_INTERVAL_SECONDS = 10 * 366 * 86_400;

const DESCRIPTORS: Readonly<Record<string, string>> = {
  "@yearly": "0 0 1 1 *",
  "@annually": "0 0 1 1 *",
  "@monthly": "0 0 1 * *",
  "@weekly": "0 0 * * 0",
  "@daily": "0 0 * * *",
  "@midnight": "0 0 * * *",
  "@hourly": "0 * * * *",
};

/** The ticks of a schedule. Times are epoch milliseconds, on whole seconds. */
export interface Timetable {
  /** An identifier that changes whenever the schedule's ticks change. */
  readonly id: string;
  /** The IANA name of the schedule's time zone. */
  readonly zone: string;
  /** Returns the first tick after `time`. An interval counts from `anchor`, an earlier tick, to avoid drift. */
  after(time: number, anchor?: number): number;
}

/** Parses a cron expression, a descriptor such as `@daily`, or an `@every` interval. Throws InvalidInput. */
export function parseTimetable({ schedule, timeZone }: Pick<ScheduleSpec, "schedule" | "timeZone">): Timetable {
  if (schedule.length > MAX_LENGTH) refuse(KEY, schedule, `is longer than ${MAX_LENGTH} characters: simplify it`);
  const [, prefixed, expression = ""] = /^(?:(?:CRON_)?TZ=(\S+) )?(.*)$/.exec(schedule.trim().replace(/\s+/g, " "))!;
  const zone =
    prefixed === undefined ? checkZone(timeZone, "spec.timeZone") : checkZone(prefixed, `the zone in ${KEY}`);
  if (expression.startsWith("@every ")) return { id: expression, zone, after: parseInterval(expression) };
  return { id: `${expression} ${zone}`, zone, after: parseCron(expression, zone) };
}

/** Formats a time as RFC 3339 with the offset that it has in a zone, such as 2026-03-29T03:00:00+02:00. */
export function inZone(time: number, timeZone: string): string {
  const parts = new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" }).formatToParts(time);
  const [offset = "+00:00"] = /[-+]\d\d:\d\d/.exec(parts.find(({ type }) => type === "timeZoneName")!.value) ?? [];
  const shiftMs = -Date.parse(`1970-01-01T00:00:00${offset}`);
  return new Date(time + shiftMs).toISOString().slice(0, 19) + offset;
}

function checkZone(zone: string | undefined, key: string): string {
  if (!zone || zone === "Local") return "UTC";
  try {
    new Intl.DateTimeFormat("en", { timeZone: zone });
    return zone;
  } catch {
    return refuse(key, zone, "is not a time zone: write an IANA name such as Europe/Paris");
  }
}

function parseInterval(expression: string): Timetable["after"] {
  const duration = expression.slice("@every ".length);
  const seconds = DURATION.test(duration) ? Math.floor(durationSeconds(duration)) : 0;
  if (seconds < 1 || seconds > MAX_INTERVAL_SECONDS) {
    refuse(
      KEY,
      expression,
      "needs a duration between a second and ten years, in h, m and s: write one such as @every 1h30m",
    );
  }
  const interval = seconds * 1000;
  return (time, anchor = time - (time % 1000)) => anchor + (Math.floor((time - anchor) / interval) + 1) * interval;
}

function parseCron(expression: string, timezone: string): Timetable["after"] {
  const pattern = ownValue(DESCRIPTORS, expression) ?? expression;
  if (pattern.split(" ").length !== 5) {
    refuse(
      KEY,
      expression,
      `is not a schedule: write five cron fields, @every and a duration, or ${Object.keys(DESCRIPTORS).join(", ")}`,
    );
  }
  const cron = compile(pattern, timezone, expression);
  return (time) => {
    // When daylight saving time repeats an hour, croner returns the first occurrence, which may be in the past.
    for (let from = time; ; from += 60_000) {
      const next = cron.nextRun(new Date(from))!.getTime();
      if (next > time) return next;
    }
  };
}

function compile(pattern: string, timezone: string, expression: string): Cron {
  let cron: Cron;
  try {
    // Match Kubeflow's parser, which reads `?` as `*`, and `5/10` as every 10 starting at 5.
    cron = new Cron(pattern.replaceAll("?", "*"), { timezone, sloppyRanges: true, mode: "5-part" });
  } catch (error) {
    return refuse(
      KEY,
      expression,
      `is not a schedule (${(error as Error).message.replace("CronPattern: ", "")}): write five cron fields`,
    );
  }
  return cron.nextRun() ? cron : refuse(KEY, expression, "names a day that never comes: choose another");
}
