import { z } from "zod";
import { conditionSchema, timestamp } from "../condition";

/** Kubeflow's states and no other: Airflow takes any state that it does not know to mean that the driver started. */
export type ApplicationState =
  | ""
  | "SUBMITTED"
  | "RUNNING"
  | "UNKNOWN"
  | "SUCCEEDING"
  | "COMPLETED"
  | "FAILING"
  | "FAILED"
  | "SUBMISSION_FAILED"
  | "PENDING_RERUN"
  | "INVALIDATING"
  | "SUSPENDING"
  | "SUSPENDED"
  | "RESUMING";

export type FailureCause = "Program" | "OutOfMemory" | "Disruption" | "StartDeadline";

export type ExecutorState = "PENDING" | "RUNNING" | "COMPLETED" | "FAILED" | "UNKNOWN";

const driverInfoSchema = z.object({
  podName: z.string().describe("Name of the driver pod."),
  webUIServiceName: z.string().describe("Name of the UI's Service."),
  webUIAddress: z.string().describe("Address of that Service in the cluster."),
  webUIPort: z.int().describe("Port of that Service."),
  webUIIngressName: z.string().describe("Name of the UI's route."),
  webUIIngressAddress: z.string().describe("URL of the UI."),
});

export const applicationStatusSchema = z
  .object({
    applicationState: z.object({
      state: (z.string() as z.ZodType<ApplicationState>).describe("Where the application is in its life."),
      errorMessage: z.string().optional().describe("Why it failed, or what blocks its driver."),
    }),
    driverInfo: driverInfoSchema.partial().describe("The driver and its UI."),
    executorState: z
      .record(z.string(), z.string() as z.ZodType<ExecutorState>)
      .describe("State by pod name: the live executors, then the latest that ended."),
    sparkApplicationId: z.string().describe("Spark's ID of the run, as the history server lists it."),
    submissionID: z.string().describe("ID of the run, which labels its objects."),
    submissionAttempts: z.int().describe("Submissions since the spec last changed."),
    executionAttempts: z.int().describe("Drivers started since the spec last changed."),
    lastSubmissionAttemptTime: timestamp.nullable().describe("When the run was submitted."),
    terminationTime: timestamp.nullable().describe("When the run ended."),
    failureCause: (z.string() as z.ZodType<FailureCause>).describe(
      "Of a failed run: Program, OutOfMemory, Disruption or StartDeadline.",
    ),
    historyUrl: z.string().describe("The run's page in the history server that collects its event log."),
    uiPort: z.int().describe("The port on which the run's driver serves its UI, or 0 if it has none."),
    uiProxyBase: z.string().describe("The path under which the run's UI was told that it is served."),
    runNumber: z.int().describe("Counts every submission, and is never reset."),
    specHash: z.string().describe("Hash of the parts of the spec whose change causes a new run."),
    consecutiveFailures: z.int().describe("Failures since the last healthy run. Sets the back-off."),
    observedGeneration: z.int().describe("The metadata.generation that this status describes."),
    conditions: z.array(conditionSchema).describe("Submitted, Running, Complete, Failed and Exposed."),
  })
  .partial();

export type ApplicationStatus = z.output<typeof applicationStatusSchema>;
export type DriverInfo = NonNullable<ApplicationStatus["driverInfo"]>;

export function stateOf(status: ApplicationStatus | undefined): ApplicationState {
  return status?.applicationState?.state ?? "";
}

/** Whether a driver has been made and has not been seen to end. */
export function isActive(state: ApplicationState): boolean {
  return state === "SUBMITTED" || state === "RUNNING" || state === "UNKNOWN";
}

/** Whether a run has begun, and its result has yet to be acted on. */
export function isUnderWay(state: ApplicationState): boolean {
  return isActive(state) || state === "SUCCEEDING" || state === "FAILING";
}

export function isFinished(state: ApplicationState): boolean {
  return state === "COMPLETED" || state === "FAILED";
}
