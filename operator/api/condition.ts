import { z } from "zod";

/** Of any text in a status. */
export const MAX_MESSAGE_LENGTH = 2048;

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

export interface Verdict {
  readonly type: string;
  readonly holds: boolean;
  readonly reason: string;
  readonly message?: string;
}

/** An object's next conditions, each with the time at which its status last changed. */
export function conditionsFor(
  owner: { metadata: { generation?: number }; status?: { conditions?: readonly Condition[] } },
  verdicts: readonly Verdict[],
  now: Date,
): Condition[] {
  return verdicts.map(({ type, holds, reason, message = "" }) => {
    const status = holds ? "True" : "False";
    const unchanged = owner.status?.conditions?.find((each) => each.type === type && each.status === status);
    return {
      type,
      status,
      reason,
      message: message.slice(0, MAX_MESSAGE_LENGTH),
      observedGeneration: owner.metadata.generation,
      lastTransitionTime: unchanged?.lastTransitionTime ?? toTimestamp(now),
    };
  });
}
