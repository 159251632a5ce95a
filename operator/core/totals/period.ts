import { refuse } from "../../api/invalid-input";
import { addMonths, dayOf, lastDayOf, monthOf, MONTHS_KEPT, oldestKeptMonth } from "./calendar";

/** Both days are included. */
export interface Period {
  readonly from: string;
  readonly to: string;
}

export type PeriodInput = Partial<Record<"month" | "from" | "to", string>>;

/** Returns the day or month with its leading zeros, or undefined if the calendar has no such one. */
function parseDate(text: string): string | undefined {
  const [, ...parts] = /^(2\d{3})-(\d\d?)(?:-(\d\d?))?$/.exec(text.trim()) ?? [];
  const date = parts.flatMap((part) => part?.padStart(2, "0") ?? []).join("-");
  const time = Date.parse(date);
  return !Number.isNaN(time) && dayOf(time).startsWith(date) ? date : undefined;
}

function parseRange(key: string, text: string): Period {
  const date = parseDate(text) ?? refuse(key, text, "is not a day or a month: write it as 2026-03-31 or 2026-03");
  return date === monthOf(date) ? { from: `${date}-01`, to: lastDayOf(date) } : { from: date, to: date };
}

/** Returns the days that were asked for, by default this month's. `prefix` comes before a key's name in an error. */
export function parsePeriod({ month, from, to }: PeriodInput, now: Date, prefix = ""): Period {
  if (from === undefined) {
    if (to !== undefined) refuse(`${prefix}to`, to, `has no start: add ${prefix}from`);
    const given = month ?? monthOf(dayOf(now));
    if (parseDate(given)?.length !== 7) refuse(`${prefix}month`, given, "is not a month: write it as 2026-03");
    return parseRange(`${prefix}month`, given);
  }
  if (month !== undefined) refuse(`${prefix}month`, month, `cannot go with ${prefix}from: leave one out`);
  const period = {
    from: parseRange(`${prefix}from`, from).from,
    to: to === undefined ? dayOf(now) : parseRange(`${prefix}to`, to).to,
  };
  if (period.from > period.to)
    refuse(`${prefix}from`, from, `is after the last day, ${period.to}: give an earlier one`);
  return period;
}

/** Returns the months of a period, in order. */
export function monthsOf({ from, to }: Period): string[] {
  const months = [];
  for (let month = monthOf(from); month <= monthOf(to); month = addMonths(month, 1)) months.push(month);
  return months;
}

/** Says why the totals do not reach back to the start of the period, if they do not. */
export function whyIncomplete({ from }: Period, since: string | undefined, now: Date): string | undefined {
  const oldest = oldestKeptMonth(now);
  if (since && since >= from && monthOf(since) >= oldest)
    return `The totals begin on ${since.slice(0, 10)}. They lack any attempt that had ended before they were turned on.`;
  return monthOf(from) < oldest
    ? `Totals are kept for ${MONTHS_KEPT} months, so those before ${oldest} may have been deleted.`
    : undefined;
}
