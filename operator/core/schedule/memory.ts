// What a schedule remembers about its ticks, in bounded space. What does not fit becomes unknown, and never "not run".
import { InvalidInput, orInvalid } from "../../api/invalid-input";
import type { StoredSchedule } from "../../api/scheduled-application/kind";
import {
  MEMORY_ANNOTATION,
  MEMORY_LIMITS,
  memorySchema,
  type Memory,
  type Period,
} from "../../api/scheduled-application/memory";
import { timetableWithId, type Timetable } from "./timetable";

const MAX_TIMETABLES = 5;

export type TickHistory = "completed" | "not completed" | "unknown";

/** Returns the memory as the annotation holds it, unless it is missing, corrupted or another schedule's. */
export function storedMemory({ metadata }: StoredSchedule): Memory | undefined {
  let memory: Memory;
  try {
    memory = memorySchema.parse(JSON.parse(metadata.annotations?.[MEMORY_ANNOTATION] ?? ""));
  } catch {
    return undefined;
  }
  return memory.name === metadata.name ? memory : undefined;
}

/** Returns a schedule's memory, in which any ticks that were started without its knowledge are unknown. */
export function recall(schedule: StoredSchedule, now: number): Memory {
  const { name, uid, creationTimestamp } = schedule.metadata;
  const created = Date.parse(creationTimestamp!);
  const stored = storedMemory(schedule) ?? { name, uid, since: now, completed: {}, unknown: [], failed: [] };
  // The original of a restored schedule may have gone on running after the backup was taken.
  const memory =
    stored.uid === uid ? stored : withUnknown({ ...stored, uid, isRestored: true }, [stored.next ?? created, created]);
  // The status is ahead after an upgrade, a take-over, a crash, or a `kubectl replace` that dropped the annotation.
  const { lastRun, nextRun } = schedule.status ?? {};
  if (!lastRun) return memory;
  const lastStart = Math.min(Date.parse(lastRun), nextRun ? Date.parse(nextRun) - 1 : Infinity);
  return withUnknown(memory, [memory.next ?? created, lastStart]);
}

export function historyOfTick(memory: Memory, tick: number): TickHistory {
  if (hasCompleted(memory, tick)) return "completed";
  return memory.unknown.some((period) => covers(period, tick)) ? "unknown" : "not completed";
}

const covers = ([first, last]: Period, time: number): boolean => first <= time && time <= last;

function hasCompleted({ completed }: Memory, tick: number): boolean {
  return Object.entries(completed).some(([id, periods]) =>
    periods.some((period) => covers(period, tick) && (period.includes(tick) || isTickOf(id, period[0], tick))),
  );
}

function isTickOf(id: string, anchor: number, time: number): boolean {
  const timetable = orInvalid(() => timetableWithId(id));
  return !(timetable instanceof InvalidInput) && timetable.after(time - 1, anchor) === time;
}

/** Returns whether a tick's run has started, and the schedule has not seen it end. */
export function awaitsEnd({ unknown }: Memory, tick: number): boolean {
  return unknown.some(([first, last]) => first === tick && last === tick);
}

export function withUnknown(memory: Memory, added: Period): Memory {
  if (!(0 <= added[0] && added[0] <= added[1])) return memory;
  const unknown = joined([...memory.unknown, added], ([, last], [first]) => first <= last);
  // The oldest periods matter least, so they give up the gap between them.
  if (unknown.length > MEMORY_LIMITS.unknown) unknown.splice(0, 2, [unknown[0]![0], unknown[1]![1]]);
  return { ...memory, unknown };
}

/** Notes that a tick's run has ended in this state, or has been deleted in it. */
export function withEnd(memory: Memory, timetable: Timetable, tick: number, state: string): Memory {
  const wasAwaited = awaitsEnd(memory, tick);
  const ended = { ...memory, unknown: memory.unknown.filter(([first, last]) => first !== tick || last !== tick) };
  if (state === "FAILED" && wasAwaited)
    return { ...ended, failed: [...memory.failed.filter((each) => each !== tick), tick].slice(-MEMORY_LIMITS.failed) };
  if (state !== "COMPLETED") return ended;
  const periods = memory.completed[timetable.id] ?? [];
  // Every reconcile comes here for every run that is kept, so the test that needs no timetable goes first.
  if ((!wasAwaited && periods.some((period) => covers(period, tick))) || hasCompleted(memory, tick)) return ended;
  const isNext = ([anchor, last]: Period, [first]: Period): boolean =>
    (first === tick || last >= tick) && timetable.after(last, anchor) === first;
  const completed = { ...memory.completed, [timetable.id]: joined([...periods, [tick, tick]], isNext) };
  return withinLimits({ ...ended, completed });
}

/** Sorts periods, and joins each to the one before it if they belong together. */
function joined(periods: readonly Period[], belongs: (earlier: Period, later: Period) => boolean): Period[] {
  const result: Period[] = [];
  for (const period of periods.toSorted(([left], [right]) => left - right)) {
    const earlier = result.at(-1);
    if (earlier && belongs(earlier, period)) result[result.length - 1] = [earlier[0], Math.max(earlier[1], period[1])];
    else result.push(period);
  }
  return result;
}

/** Forgets the oldest periods of completed ticks until the rest fit. */
function withinLimits(memory: Memory): Memory {
  const entries = Object.entries(memory.completed);
  const all = entries.flatMap(([, periods]) => periods);
  if (all.length <= MEMORY_LIMITS.completed && entries.length <= MAX_TIMETABLES) return memory;
  const oldest = all.reduce((found, period) => (period[1] < found[1] ? period : found));
  const kept = entries
    .map(([id, periods]) => [id, periods.filter((period) => period !== oldest)] as const)
    .filter(([, periods]) => periods.length > 0);
  return withinLimits(withUnknown({ ...memory, completed: Object.fromEntries(kept) }, oldest));
}
