// A backup keeps an application's annotations, but not its status or its UID. A finished application therefore carries
// its result in an annotation too, or it would run again when it is restored.
import { z } from "zod";
import { MAX_MESSAGE_LENGTH } from "../../api/condition";
import { ANNOTATIONS } from "../../api/labels";
import type { StoredApplication } from "../../api/spark-application/kind";
import { storedRunHash } from "../../api/spark-application/parse";
import { isFinished, stateOf, type ApplicationStatus } from "../../api/spark-application/status";

export const RESULT_ANNOTATION = "sparkoperator.k8s.io/result";
export const RESTORED_MESSAGE = `This application had already ended, so it keeps its result and does not run. To run it again, set the annotation ${ANNOTATIONS.runNow} to a new value`;

const text = z.string().max(MAX_MESSAGE_LENGTH);
const count = z.int32().nonnegative();
const time = z.iso.datetime();

/** Users can write the annotation, so it holds no URL, and no reference to another namespace's history server. */
const resultSchema = z.object({
  name: text,
  specHash: text,
  applicationState: z.object({ state: z.enum(["COMPLETED", "FAILED"]), errorMessage: text.optional() }),
  ...z
    .object({
      failureCause: text,
      submissionID: text,
      sparkApplicationId: text,
      submissionAttempts: count,
      executionAttempts: count,
      lastSubmissionAttemptTime: time,
      terminationTime: time,
      observedRunNow: text,
      defaultLimits: z.object({ timeToLiveSeconds: z.int().nonnegative().optional() }),
    })
    .partial().shape,
});

/** Returns the annotation's value for an application, which is undefined unless the application has finished. */
export function resultOf({ metadata, spec, status = {} }: StoredApplication): string | undefined {
  if (!isFinished(stateOf(status))) return undefined;
  const { state, errorMessage } = status.applicationState!;
  // A status from Kubeflow's operator can have null times, and a message of any length.
  const fields = Object.fromEntries(Object.entries(status).filter(([, value]) => value !== null));
  const applicationState = { state, errorMessage: errorMessage?.slice(0, MAX_MESSAGE_LENGTH) };
  const result = { ...fields, applicationState, name: metadata.name, specHash: storedRunHash(spec) };
  return JSON.stringify(resultSchema.safeParse(result).data);
}

/** Returns the status that a new application had before, if it has finished with this name and this spec. */
export function restoredStatus({ metadata, spec }: Omit<StoredApplication, "status">): ApplicationStatus | undefined {
  const result = parseResult(metadata.annotations?.[RESULT_ANNOTATION]);
  if (!result) return undefined;
  const { name, ...status } = result;
  return name === metadata.name && status.specHash === storedRunHash(spec) ? (status as ApplicationStatus) : undefined;
}

function parseResult(value: string | undefined): z.output<typeof resultSchema> | undefined {
  try {
    return value ? resultSchema.parse(JSON.parse(value)) : undefined;
  } catch {
    // The operator did not write this value, so it proves no earlier run.
    return undefined;
  }
}
