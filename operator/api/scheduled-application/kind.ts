import { z } from "zod";
import { conditionSchema, timestamp } from "../condition";
import type { CustomKind } from "../crd";
import { flag, integer, oneOf, text } from "../fields";
import type { Prefixed } from "../group-prefix";
import { parseInput } from "../invalid-input";
import type { Kind, StoredMeta } from "../kinds";
import { applicationSpecSchema } from "../spark-application/spec";
import { checkSpecSize } from "../spec-size";

/** The names of the kept runs are listed in status. */
const historyLimit = integer(0, 1000);

const specSchema = z.strictObject({
  schedule: text.describe(
    "Five cron fields, a descriptor such as @daily, or @every and a duration. May start with CRON_TZ=zone.",
  ),
  timeZone: text.optional().describe("An IANA zone such as Europe/Paris. Default UTC, which is also what Local means."),
  template: applicationSpecSchema.describe("The spec of each run."),
  suspend: flag.optional().describe("Start no runs. Those under way go on."),
  concurrencyPolicy: z
    .preprocess((policy) => (policy === "" ? "Allow" : policy), oneOf("Allow", "Forbid", "Replace"))
    .optional()
    .describe("What a tick does while a run is unfinished: start another (the default), skip, or stop it and start."),
  successfulRunHistoryLimit: historyLimit.optional().describe("Completed runs to keep. Default 1."),
  failedRunHistoryLimit: historyLimit.optional().describe("Failed runs to keep. Default 1."),
});

const statusSchema = z
  .object({
    scheduleState: z.string().describe("Scheduled or FailedValidation."),
    reason: z.string().describe("Why validation failed, or why the last tick started no run."),
    lastRun: timestamp.nullable().describe("When the last run was started."),
    nextRun: timestamp.nullable().describe("When the next is due."),
    lastRunName: z.string().describe("Name of the last run."),
    pastSuccessfulRunNames: z.array(z.string()).describe("The completed runs that are kept, newest first."),
    pastFailedRunNames: z.array(z.string()).describe("The failed runs that are kept, newest first."),
    observedSchedule: z.string().describe("The schedule and zone from which nextRun was worked out."),
    observedRunNow: z.string().describe("The last value of the annotation run-now that was acted on."),
    observedGeneration: z.int().describe("The metadata.generation that this status describes."),
    conditions: z.array(conditionSchema).describe("Ready."),
  })
  .partial();

export type ScheduleSpec = z.output<typeof specSchema>;
export type ScheduleStatus = z.output<typeof statusSchema>;

export interface StoredSchedule extends Prefixed {
  metadata: StoredMeta;
  spec: ScheduleSpec;
  status?: ScheduleStatus;
}

export const SCHEDULED_APPLICATION: Kind<StoredSchedule> & CustomKind = {
  apiVersion: "sparkoperator.k8s.io/v1beta2",
  kind: "ScheduledSparkApplication",
  plural: "scheduledsparkapplications",
  shortNames: ["scheduledsparkapp"],
  description: "A SparkApplication that is made anew on a schedule.",
  spec: specSchema,
  status: statusSchema,
  columns: [
    { name: "Schedule", type: "string", jsonPath: ".spec.schedule" },
    { name: "TimeZone", type: "string", jsonPath: ".spec.timeZone" },
    { name: "Suspend", type: "boolean", jsonPath: ".spec.suspend" },
    { name: "Last Run", type: "date", jsonPath: ".status.lastRun" },
    { name: "Last Run Name", type: "string", jsonPath: ".status.lastRunName" },
  ],
};

/** The canonical form. The template gets its defaults when it becomes a run. */
export function parseScheduleSpec(spec: unknown): ScheduleSpec {
  checkSpecSize(spec);
  return parseInput(specSchema, spec, { root: "spec" });
}
