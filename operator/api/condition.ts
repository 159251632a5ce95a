import { z } from "zod";

/** The maximum length of any message in a status. */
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

/** Formats a time to the second, which is the precision that Kubernetes stores. */
export function toTimestamp(time: Date): string {
  return `${time.toISOString().slice(0, 19)}Z`;
}

export interface ConditionInput {
  readonly type: string;
  readonly isTrue: boolean;
  readonly reason: string;
  readonly message?: string;
}

/** Returns an object's new conditions. A condition keeps its `lastTransitionTime` while its status is unchanged. */
export function buildConditions(
  owner: { metadata: { generation?: number }; status?: { conditions?: readonly Condition[] } },
  inputs: readonly ConditionInput[],
  now: Date,
): Condition[] {
  return inputs.map(({ type, isTrue, reason, message = "" }) => {
    const status = isTrue ? "True" : "False";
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
