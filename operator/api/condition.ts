import { z } from "zod";

export const timestamp = z.string().meta({ format: "date-time" });

export const conditionSchema = z.object({
  type: z.string(),
  status: z.enum(["True", "False", "Unknown"]),
  reason: z.string(),
  message: z.string(),
  lastTransitionTime: timestamp,
  observedGeneration: z.int().optional(),
});

export type Condition = z.output<typeof conditionSchema>;

/** Kubernetes keeps times to the second. */
export function toTimestamp(time: Date): string {
  return `${time.toISOString().slice(0, 19)}Z`;
}

/** Gives each condition the time at which its status last changed. */
export function stampConditions(
  wanted: readonly Omit<Condition, "lastTransitionTime">[],
  previous: readonly Condition[] | undefined,
  now: Date,
): Condition[] {
  return wanted.map((condition) => {
    const unchanged = previous?.find(({ type, status }) => type === condition.type && status === condition.status);
    return { ...condition, lastTransitionTime: unchanged?.lastTransitionTime ?? toTimestamp(now) };
  });
}
