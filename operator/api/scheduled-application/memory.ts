import { z } from "zod";

/**
 * Holds what a schedule must not forget when a backup drops its status and UID. No manifest declares the annotation, so
 * tools that compare a manifest with the live object leave it alone.
 */
export const MEMORY_ANNOTATION = "sparkoperator.k8s.io/memory";

export const MEMORY_LIMITS = { completed: 100, unknown: 20, failed: 20 } as const;

/** Epoch milliseconds, before the year 10,000. */
const time = z.int().min(0).max(253_402_300_799_000);

/** The first and the last time of a period. */
const period = z.tuple([time, time]);

export const memorySchema = z.object({
  /** A copy of the schedule under another name ignores the memory. */
  name: z.string(),
  /** A schedule with the same name and another UID has been restored. */
  uid: z.string(),
  isRestored: z.boolean().optional(),
  /** When the memory began. */
  since: time,
  /** The last `status.observedRunNow`, `status.observedSchedule` and `status.nextRun`. */
  runNow: z.string().optional(),
  timetable: z.string().optional(),
  next: time.optional(),
  /** By a timetable's ID, the periods in which each of its ticks completed. */
  completed: z
    .record(z.string(), z.array(period))
    .refine((periods) => Object.values(periods).flat().length <= MEMORY_LIMITS.completed),
  /** The periods in which a tick may have completed unseen. A tick is one of them from its start to its end. */
  unknown: z.array(period).max(MEMORY_LIMITS.unknown),
  /** The last ticks to fail, for a backfill that was waiting for one when it was pruned. */
  failed: z.array(time).max(MEMORY_LIMITS.failed),
});

export type Period = z.output<typeof period>;
export type Memory = z.output<typeof memorySchema>;
