import { z } from "zod";
import { DAY_MS } from "../../api/duration";
import { integer, shortText } from "../../api/fields";
import { parseInput } from "../../api/invalid-input";
import { NAMED_STATES } from "../../api/spark-application/status";
import { keyOf } from "../../runtime/keys";
import type { Attempt } from "./views";

export const DEFAULT_LIMIT = 50;
const DATE_LENGTH = "2000-01-01".length;

const STATES = ["NEW", ...NAMED_STATES, "STOPPED"] as const;

const MS_IN: Record<string, number> = { m: 60_000, h: 3_600_000, d: DAY_MS };

const isoTime = z.union([z.iso.date(), z.iso.datetime({ offset: true })]);

/** In a query, an unescaped + arrives as a space. A time may leave out its seconds, and its zone if that is UTC. */
const time = shortText
  .transform((text) => text.replace(/^(.{10}) /, "$1T").replace(" ", "+"))
  .transform((text) => text.replace(/(T\d\d:\d\d)(?!:)/, "$1:00").replace(/T[\d:.]+$/, "$&Z"))
  .refine(
    (text) => isoTime.safeParse(text).success,
    "is not a time: write a date such as 2026-03-31, or a time such as 2026-03-31T22:00Z",
  );

const period = shortText.refine(
  (text) => /^[1-9]\d{0,4}[mhd]$/.test(text),
  "is not a period: write one such as 30m, 24h or 7d",
);

const filterSchema = z.strictObject({
  namespace: shortText.optional(),
  state: shortText
    .transform((state) => state.toUpperCase())
    .pipe(z.enum(STATES))
    .optional(),
  schedule: shortText.optional(),
  q: shortText.optional(),
  from: time.optional(),
  to: time.optional(),
  last: period.optional(),
  page: integer(1).default(1),
  limit: integer(1, 1000).default(DEFAULT_LIMIT),
});

export type Filter = z.output<typeof filterSchema>;

export interface JobPage {
  readonly items: Attempt[];
  /** How many jobs pass the filter. */
  readonly total: number;
  readonly page: number;
  readonly pages: number;
  /** How many jobs are in each state, among those that pass the rest of the filter. */
  readonly states: Record<string, number>;
}

/** Throws InvalidInput. A form sends its empty fields too, which count as absent. */
export function parseFilter(query: Record<string, string | undefined>): Filter {
  const given = Object.entries(query).map(([key, value]) => [key, value?.trim() || undefined]);
  return parseInput(filterSchema, Object.fromEntries(given));
}

/** Mail and chat programs add keys of their own to a link, so a page ignores those that it does not know. */
export function parsePageFilter(query: Record<string, string | undefined>): Filter {
  return parseFilter(Object.fromEntries(Object.keys(filterSchema.shape).map((key) => [key, query[key]])));
}

/** Returns the last second that `to` includes. A date includes its whole day. */
export const endOf = (to: string): number => Date.parse(to) + (to.length === DATE_LENGTH ? DAY_MS - 1000 : 0);

/** Times are in whole seconds, so other fields break a tie, and no job moves between pages from request to request. */
export function newestFirst(left: Attempt, right: Attempt): number {
  if (left.startTime !== right.startTime) return left.startTime < right.startTime ? 1 : -1;
  if (left.name !== right.name) return left.name < right.name ? -1 : 1;
  if (left.namespace !== right.namespace) return left.namespace < right.namespace ? -1 : 1;
  return (right.attempt ?? 0) - (left.attempt ?? 0);
}

/** Returns one attempt for each job: its application's, or the newest record of a job that has been deleted. */
export function latestAttempts(applications: readonly Attempt[], records: readonly Attempt[]): Attempt[] {
  const jobs = new Map<string, Attempt>();
  for (const each of [...records, ...applications]) {
    const key = keyOf(each);
    const other = jobs.get(key);
    if (!other || !each.record || newestFirst(each, other) < 0) jobs.set(key, each);
  }
  return [...jobs.values()];
}

/** Returns a test for whether any part of an attempt is in the filter's period, or undefined if that has none. */
export function periodTest({ from, to, last }: Filter, now = Date.now()): ((attempt: Attempt) => boolean) | undefined {
  if (!(from ?? to ?? last)) return undefined;
  const earliest = Math.max(from ? Date.parse(from) : 0, last ? now - parseInt(last) * MS_IN[last.at(-1)!]! : 0);
  const latest = to ? endOf(to) : Infinity;
  return ({ startTime, suspendTime, endTime = suspendTime }) =>
    Date.parse(startTime) <= latest && !(endTime && Date.parse(endTime) < earliest);
}

function testFor({ namespace, schedule, q = "" }: Filter): (job: Attempt) => boolean {
  const words = q.toLowerCase().split(/\s+/).filter(Boolean);
  const hasWords = ({ name, cause, message, sparkApplicationId }: Attempt): boolean => {
    const text = [name, cause, message, sparkApplicationId].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  };
  return (job) =>
    (!namespace || job.namespace === namespace) &&
    (!schedule || job.schedule === schedule) &&
    (words.length === 0 || hasWords(job));
}

/** The jobs must have passed `periodTest` already, because the period decides which attempt stands for a job. */
export function selectJobs(jobs: readonly Attempt[], filter: Filter): JobPage {
  const { state, page, limit } = filter;
  const candidates = jobs.filter(testFor(filter));
  const groups = [...Map.groupBy(candidates, (job) => job.state)];
  const matches = candidates.filter((job) => !state || job.state === state).sort(newestFirst);
  return {
    items: matches.slice((page - 1) * limit, page * limit),
    total: matches.length,
    page,
    pages: Math.max(1, Math.ceil(matches.length / limit)),
    states: Object.fromEntries(groups.map(([name, group]) => [name, group.length])),
  };
}
