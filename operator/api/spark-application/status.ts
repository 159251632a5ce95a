import { z } from "zod";
import { conditionSchema, timestamp } from "../condition";
import { dependenciesStatusSchema } from "./dependencies";
import { eventLogVolumeSchema } from "./event-log-volume";
import { executorCrashesSchema } from "./executor-crashes";
import { fastStartStatusSchema } from "./fast-start";
import { failedExecutorSchema, historyServerSchema, sizesSchema, usageSchema } from "./run-figures";
import { stallSchema } from "./stall";

/**
 * Only Kubeflow's states are used, because Airflow assumes that any state it does not know means the driver started.
 */
export const NAMED_STATES = [
  "SUBMITTED",
  "RUNNING",
  "UNKNOWN",
  "SUCCEEDING",
  "COMPLETED",
  "FAILING",
  "FAILED",
  "SUBMISSION_FAILED",
  "PENDING_RERUN",
  "INVALIDATING",
  "SUSPENDING",
  "SUSPENDED",
  "RESUMING",
] as const;

/** A new application has the empty state. */
export type ApplicationState = "" | (typeof NAMED_STATES)[number];

export type FailureCause =
  | "Program"
  | "Dependencies"
  | "Forbidden"
  | "OutOfMemory"
  | "Disruption"
  | "StartDeadline"
  | "ExecutorStartDeadline"
  | "RunDeadline"
  | "Stalled"
  | "Refused"
  | "Submission";

/** A run that lasts this long ends a series of failures. */
export const HEALTHY_RUN_MS = 10 * 60_000;

export type ExecutorState = "PENDING" | "RUNNING" | "COMPLETED" | "FAILED" | "UNKNOWN";

const driverInfoSchema = z.object({
  podName: z.string().describe("Name of the driver pod."),
  webUIServiceName: z.string().describe("Name of the UI's Service."),
  webUIAddress: z.string().describe("In-cluster address of the UI's Service."),
  webUIPort: z.int().describe("Port of the UI's Service."),
  webUIIngressName: z.string().describe("Name of the UI's Ingress or HTTPRoute."),
  webUIIngressAddress: z.string().describe("URL of the UI: that of its route, or else uiUrl."),
});

const limitsSchema = z.object({
  startDeadlineSeconds: z.int(),
  executorStartDeadlineSeconds: z.int(),
  runDeadlineSeconds: z.int(),
  lostNodeDeadlineSeconds: z.int(),
  stallSeconds: z.int(),
  failOnStall: z.boolean(),
  onDisruptionRetries: z.int(),
  timeToLiveSeconds: z.int(),
});

const raisedSchema = z.object({ memory: z.string(), memoryOverhead: z.string(), memoryLimit: z.string() }).partial();

const meteringSchema = z.object({
  time: timestamp.describe("When the usage was last calculated."),
  settled: usageSchema
    .omit({ cost: true })
    .describe("The usage of the pods that are no longer listed, and of listed ones before a resize."),
  pods: z
    .record(z.string(), z.array(z.number()))
    .describe(
      "By the start of a pod's UID: its cores, its GiB, and its start or last resize and any end in Unix seconds.",
    ),
});

const endedAttemptSchema = usageSchema.omit({ cost: true }).extend({
  submissionID: z.string().describe("ID of the run."),
  applicationUID: z.string().describe("UID of the application, which a restore changes."),
  startTime: timestamp.describe("When the run was submitted."),
  endTime: timestamp.describe("When the run ended."),
  observedTime: timestamp.describe("When the operator observed its end."),
});

export const applicationStatusSchema = z
  .object({
    applicationState: z.object({
      state: (z.string() as z.ZodType<ApplicationState>).describe(
        "The application's current state, such as RUNNING or COMPLETED.",
      ),
      errorMessage: z
        .string()
        .optional()
        .describe("Why the application failed, or what its driver or executors wait for."),
    }),
    driverInfo: driverInfoSchema.partial().describe("The driver and its UI."),
    executorState: z
      .record(z.string(), z.string() as z.ZodType<ExecutorState>)
      .describe("Executor states by pod name: the live executors, then those that ended most recently."),
    lastExecutorFailure: z.string().describe("How an executor of the run last failed, with its exit code."),
    exhaustedMemory: z
      .string()
      .describe("The setting whose memory an executor of the run last ran out of, such as executor.memory."),
    executorCrashes: executorCrashesSchema.describe(
      "From Spark 4.2, the operator's count of the run's crashed executors.",
    ),
    sparkApplicationId: z
      .string()
      .describe(
        "Spark's ID of the run, as the history server lists it. If a local master made up its own, that replaces it when the run ends.",
      ),
    submissionID: z.string().describe("ID of the run. The run's objects carry it as a label."),
    submissionAttempts: z.int().describe("Number of submissions since the spec last changed."),
    executionAttempts: z.int().describe("Number of drivers started since the spec last changed."),
    disruptedAttempts: z.int().describe("How many of those drivers were disrupted, apart from unstartedAttempts."),
    unstartedAttempts: z
      .int()
      .describe("How many of those drivers were disrupted before they started, and so used up no retry."),
    isUnstarted: z.boolean().describe("True if the run is one of unstartedAttempts."),
    lostExecutors: z.int().describe("Number of the run's executors that were evicted, preempted or on a lost node."),
    lostExecutorPods: z.array(z.string()).describe("The start of the UID of each of those whose pod still exists."),
    lostNode: z.string().describe("The driver's node, while it is lost."),
    stall: stallSchema.describe("Set while the run has stalled for stallSeconds."),
    lastSubmissionAttemptTime: timestamp.nullable().describe("When the run was submitted."),
    terminationTime: timestamp.nullable().describe("When the run ended."),
    duration: z.string().describe("Time from the run's submission to its end, such as 1h2m3s."),
    failureCause: (z.string() as z.ZodType<FailureCause>).describe(
      "Why the run failed: Program, Dependencies, Forbidden, OutOfMemory, Disruption, StartDeadline, ExecutorStartDeadline, RunDeadline, Stalled, Refused or Submission.",
    ),
    lastFailure: z
      .object({
        cause: (z.string() as z.ZodType<FailureCause>).describe("Its failureCause."),
        message: z.string().describe("Its errorMessage."),
        time: timestamp.describe("When it failed."),
      })
      .partial()
      .describe("The last attempt that failed. It outlasts retries, until an edit or a request reruns the job."),
    failedExecutors: z
      .array(
        failedExecutorSchema.extend({ lastLines: z.string().optional().describe("The end of its log, redacted.") }),
      )
      .describe("The run's first three failed executors."),
    sizes: sizesSchema.describe("The sizes that the run was submitted with."),
    fastStart: fastStartStatusSchema.describe("Whether the run started fast, if the stack has fastStart."),
    dependencies: dependenciesStatusSchema.describe("The packages that are installed for the run."),
    raisedMemory: z
      .object({ driver: raisedSchema, executor: raisedSchema })
      .partial()
      .describe("The settings that restartPolicy.onOutOfMemory has raised. They override the spec's."),
    usage: usageSchema.describe("What the run's pods have requested so far."),
    metering: meteringSchema.describe("The operator's working figures for the usage of a run in progress."),
    endedAttempts: z
      .array(endedAttemptSchema)
      .describe("The usage of the last ten attempts that ended, from which the operator adds to the totals."),
    isRecordDue: z.boolean().describe("True between the end of a run and the creation of its SparkRun."),
    logUrl: z.string().describe("The driver's log in the cluster's log system, from the stack's ui.logUrl."),
    historyServer: historyServerSchema.describe("The history server that collects the run's event log."),
    eventLogVolume: eventLogVolumeSchema.describe(
      "The volume that the event log added to the driver. If it keeps the driver from starting, the run goes without.",
    ),
    image: z.string().describe("Image of the run's driver, which may come from the stack's defaults."),
    historyUrl: z.string().describe("The run's page in the history server that collects its event log."),
    uiUrl: z.string().describe("The portal's link to the UI, which works before, during and after a run."),
    uiPort: z
      .int()
      .describe("The port on which the run's driver serves its UI, or 0 if it has none or only one with TLS."),
    uiProxyBase: z.string().describe("The URL path that the operator configured the run's UI to be served under."),
    shard: z.string().describe("The operator's shard that follows the run, while the run is in progress."),
    runNumber: z.int().describe("A number that grows with each submission, and may skip. It is never reset."),
    specHash: z.string().describe("Hash of the parts of the spec whose change causes a new run."),
    consecutiveFailures: z
      .int()
      .describe("Number of failed or very short runs since the last healthy one, which determines the backoff."),
    defaultLimits: limitsSchema
      .partial()
      .describe("The stack's default limits when the run was submitted, and its default time to live when it ended."),
    observedRunNow: z.string().describe("The last value of the run-now annotation that the operator acted on."),
    observedGeneration: z.int().describe("The metadata.generation that this status describes."),
    conditions: z
      .array(conditionSchema)
      .describe(
        "The conditions Submitted, Running, Complete, Failed, Exposed, ExecutorsBlocked, NodeLost, Stalled and Restored.",
      ),
  })
  .partial();

export type ApplicationStatus = z.output<typeof applicationStatusSchema>;
export type DriverInfo = NonNullable<ApplicationStatus["driverInfo"]>;

export function stateOf(status: ApplicationStatus | undefined): ApplicationState {
  return status?.applicationState?.state ?? "";
}

/** Returns whether a driver has been created and has not yet been seen to end. */
export function isActive(state: ApplicationState): boolean {
  return state === "SUBMITTED" || state === "RUNNING" || state === "UNKNOWN";
}

/** Returns whether a run has begun and the operator has not yet acted on its result. */
export function isRunInProgress(state: ApplicationState): boolean {
  return isActive(state) || state === "SUCCEEDING" || state === "FAILING";
}

export function isFinished(state: string): boolean {
  return state === "COMPLETED" || state === "FAILED";
}
