// What makes adding an attempt safe to repeat. A checkpoint is written together with the usage that it stands for.
// That of an ended attempt soon gives way to one time for all, `addedUntil`, so their number stays small.
import { toTimestamp } from "../../api/condition";
import { DAY_MS } from "../../api/duration";
import type { Checkpoint, Progress, UsageSpec } from "../../api/spark-usage/kind";
import type { AttemptUsage } from "./attempts";

/** This is how late a status may reach the leader, and how far the clocks of two leaders may differ. */
export const CHECKPOINT_KEPT_MS = 10 * 60_000;
/** The end of an attempt that has vanished may yet be learnt, from its deleted application or from its driver. */
const UNENDED_KEPT_MS = 7 * DAY_MS;
export const MAX_ENDED_CHECKPOINTS = 1000;

const isFurther = (one: Checkpoint, other: Checkpoint): boolean =>
  other.progress !== undefined && (!one.progress || one.progress.time > other.progress.time);

export const later = (one: string | undefined, other: string): string => (one && one > other ? one : other);

/** The checkpoints of one namespace's stored totals. An attempt that spans months has one in each, for a while. */
export class Checkpoints {
  private readonly furthest = new Map<string, Checkpoint>();
  private readonly repeated = new Set<string>();
  private readonly addedUntil: string;

  constructor(specs: readonly Pick<UsageSpec, "checkpoints" | "addedUntil">[]) {
    this.addedUntil = specs.reduce((time, { addedUntil }) => later(addedUntil, time), "");
    for (const checkpoint of specs.flatMap(({ checkpoints }) => checkpoints)) {
      const other = this.furthest.get(checkpoint.submissionID);
      if (other) this.repeated.add(checkpoint.submissionID);
      if (!other || isFurther(checkpoint, other)) this.furthest.set(checkpoint.submissionID, checkpoint);
    }
  }

  /** Returns how much of the attempt the totals hold, or undefined if they lack nothing of it. */
  resumeFrom({ submissionID, startTime, time, observedTime, hasEnded }: AttemptUsage): Progress | undefined {
    const checkpoint = this.furthest.get(submissionID);
    if (!checkpoint)
      return hasEnded && observedTime <= this.addedUntil
        ? undefined
        : { time: startTime, coreSeconds: 0, memoryGiBSeconds: 0 };
    const { progress } = checkpoint;
    return progress && (hasEnded || progress.time < time) ? progress : undefined;
  }

  /** Returns whether a further checkpoint of the same attempt is stored. */
  isReplaced(checkpoint: Checkpoint): boolean {
    return this.furthest.get(checkpoint.submissionID) !== checkpoint;
  }

  /**
   * Returns the checkpoints that `addedUntil` can stand in for. It must stay before each attempt that is still to be
   * added, because any of the writes may fail.
   */
  expired(attempts: readonly AttemptUsage[], now: Date): Set<Checkpoint> {
    const due = attempts.filter((attempt) => attempt.hasEnded && this.resumeFrom(attempt));
    const limit = due.reduce((time, { observedTime }) => (observedTime < time ? observedTime : time), toTimestamp(now));
    const known = new Set(attempts.map(({ submissionID }) => submissionID));
    const candidates = [...this.furthest.values()]
      .filter(({ submissionID, observedTime }) => observedTime < limit && !this.repeated.has(submissionID))
      .sort((one, other) => Date.parse(other.observedTime) - Date.parse(one.observedTime));
    const ageOf = ({ observedTime }: Checkpoint): number => now.getTime() - Date.parse(observedTime);
    return new Set([
      ...candidates
        .filter(({ progress }) => !progress)
        .filter((each, index) => index >= MAX_ENDED_CHECKPOINTS || ageOf(each) >= CHECKPOINT_KEPT_MS),
      ...candidates.filter((each) => each.progress && !known.has(each.submissionID) && ageOf(each) >= UNENDED_KEPT_MS),
    ]);
  }
}
