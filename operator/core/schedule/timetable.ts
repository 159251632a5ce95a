import { Cron } from "croner";
import { refuse } from "../../api/invalid-input";
import type { ScheduleSpec } from "../../api/scheduled-application/kind";
import { ownValue } from "../../api/tree";
import { hadOtherDays, spellOut } from "./cron-fields";

const KEY = "spec.schedule";
const MAX_LENGTH = 512;

const NANOSECONDS: Readonly<Record<string, number>> = {
  ns: 1,
  us: 1e3,
  µs: 1e3,
  μs: 1e3,
  ms: 1e6,
  s: 1e9,
  m: 6e10,
  h: 36e11,
};
/** One term of a duration in Go's format, such as the 1.5h of 1.5h10s. */
const TERM = /(?=\.?\d)(\d*)(?:\.(\d*))?(ns|us|µs|μs|ms|s|m|h)/g;
const MAX_NANOSECONDS = 2n ** 63n - 1n;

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
  /** The ID that operators before 0.3.0 stored for the same expression, if they gave it other ticks. */
  readonly formerId?: string;
  /** The IANA name of the schedule's time zone. */
  readonly zone: string;
  /** Returns the first tick after `time`. An interval counts from `anchor`, an earlier tick, to avoid drift. */
  after(time: number, anchor?: number): number;
}

/** Parses a cron expression, a descriptor such as `@daily`, or an `@every` interval. Throws InvalidInput. */
export function parseTimetable({ schedule, timeZone }: Pick<ScheduleSpec, "schedule" | "timeZone">): Timetable {
  if (schedule.length > MAX_LENGTH) refuse(KEY, schedule, `is longer than ${MAX_LENGTH} characters: simplify it`);
  const spaced = schedule.replace(/[\s\u0085]+/g, " ").trim();
  const [, prefixed, expression = ""] = /^(?:(?:CRON_)?TZ=(\S*) )?(.*)$/.exec(spaced)!;
  const zone =
    prefixed === undefined ? checkZone(timeZone, "spec.timeZone") : checkZone(prefixed, `the zone in ${KEY}`);
  if (expression.startsWith("@every ")) return { id: expression, zone, after: parseInterval(expression) };
  return parseCron(expression, zone);
}

/** Returns the timetable that has this ID. Throws InvalidInput. */
export function timetableWithId(id: string): Timetable {
  if (id.startsWith("@every ")) return parseTimetable({ schedule: id });
  const end = id.lastIndexOf(" ");
  return parseTimetable({ schedule: id.slice(0, end), timeZone: id.slice(end + 1) });
}

/** Returns the last tick that is not after `time`. `first` is a tick that is not after it either. */
export function lastTickUntil(timetable: Timetable, first: number, time: number): number {
  // Ticks can only be found forwards, and there may be millions of them, so bisect.
  let tick = first;
  let end = time;
  while (timetable.after(tick, first) <= end) {
    const middle = Math.floor((tick + end) / 2);
    const next = timetable.after(middle, first);
    if (next <= end) tick = next;
    else end = middle;
  }
  return tick;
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
  const [, sign, duration = ""] = /^@every ([-+]?)(.*)$/.exec(expression)!;
  // Whole numbers, because in floating point 4.35h falls just short of 15,660 s.
  const nanoseconds = [...duration.matchAll(TERM)].reduce(
    (sum, [, whole, fraction = "", unit]) =>
      sum + (BigInt(whole + fraction) * BigInt(NANOSECONDS[unit!]!)) / 10n ** BigInt(fraction.length),
    0n,
  );
  const isDuration = duration === "0" || (duration !== "" && duration.replace(TERM, "") === "");
  if (!isDuration || nanoseconds > MAX_NANOSECONDS)
    refuse(KEY, expression, "needs a duration of at most 292 years, in h, m and s: write one such as @every 1h30m");
  // Like robfig/cron, drop any part of a second, and take anything shorter than a second for one.
  const interval = 1000 * Math.max(1, sign === "-" ? 0 : Number(nanoseconds / 1_000_000_000n));
  return (time, anchor = time - (time % 1000)) => anchor + (Math.floor((time - anchor) / interval) + 1) * interval;
}

function parseCron(expression: string, zone: string): Timetable {
  const fields = (ownValue(DESCRIPTORS, expression) ?? expression).split(" ");
  if (fields.length !== 5) {
    refuse(
      KEY,
      expression,
      `is not a schedule: write five cron fields, @every and a duration, or ${Object.keys(DESCRIPTORS).join(", ")}`,
    );
  }
  const pattern = spellOut(fields).join(" ");
  const cron = compile(pattern, zone, expression);
  const after = (time: number): number => {
    // When daylight saving time repeats an hour, croner returns the first occurrence, which may be in the past.
    for (let from = time; ; from += 60_000) {
      const next = cron.nextRun(new Date(from))!.getTime();
      if (next > time) return next;
    }
  };
  const id = `${expression} ${zone}`;
  return hadOtherDays(fields) ? { id: `${pattern} ${zone}`, formerId: id, zone, after } : { id, zone, after };
}

function compile(pattern: string, timezone: string, expression: string): Cron {
  let cron: Cron;
  try {
    cron = new Cron(pattern, { timezone, sloppyRanges: true, mode: "5-part" });
  } catch (error) {
    return refuse(
      KEY,
      expression,
      `is not a schedule (${(error as Error).message.replace("CronPattern: ", "")}): write five cron fields`,
    );
  }
  return cron.nextRun() ? cron : refuse(KEY, expression, "names a day that never comes: choose another");
}
