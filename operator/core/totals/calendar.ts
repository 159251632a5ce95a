// Days and months are UTC, and are written as 2026-03-31 and 2026-03, so that they sort as text.
import { DAY_MS } from "../../api/duration";

export const MONTHS_KEPT = 13;

export const dayOf = (time: number | Date): string => new Date(time).toISOString().slice(0, 10);

/** Takes a day or a timestamp. */
export const monthOf = (day: string): string => day.slice(0, 7);

export function addMonths(month: string, count: number): string {
  const start = new Date(month);
  return monthOf(dayOf(start.setUTCMonth(start.getUTCMonth() + count)));
}

export const lastDayOf = (month: string): string => dayOf(Date.parse(addMonths(month, 1)) - DAY_MS);

/** A month is kept until its last day is `MONTHS_KEPT` months old. */
export const oldestKeptMonth = (now: Date): string => addMonths(monthOf(dayOf(now)), -MONTHS_KEPT);
