import { toTimestamp } from "../../../api/condition";
import { contentHash } from "../../../api/content-hash";
import type { OperatorSettings } from "../../../api/install/settings";
import { InvalidInput } from "../../../api/invalid-input";
import { CONFIG_MAP, RESOURCE_QUOTA } from "../../../api/kinds";
import { describeProblem, problem } from "../../../api/problem";
import { withDefaults } from "../../../api/spark-application/defaults";
import { fastStartStatus } from "../../../api/spark-application/fast-start";
import type { Application, StoredApplication } from "../../../api/spark-application/kind";
import { parseSpec, runHash } from "../../../api/spark-application/parse";
import type { ApplicationStatus } from "../../../api/spark-application/status";
import { submissionIdOf } from "../../../api/submission-id";
import { checkRunnable } from "../../../core/application/check";
import { defaultDeadlines, quotaWaitSeconds } from "../../../core/application/default-limits";
import { checkQuota, isAboutFullQuota } from "../../../core/application/quota";
import { withRaisedMemory } from "../../../core/application/raise-memory";
import { withStackDefaults } from "../../../core/application/stack-defaults";
import { withProxyConf, withUiPolicy } from "../../../core/routes/application-routes";
import { uiPortIn } from "../../../core/routes/driver-services";
import { buildSubmission, type Submission, type SubmissionRequest } from "../../../core/submission/build-submission";
import { sparkApplicationId } from "../../../core/submission/driver-names";
import { fillLogUrl, type ExecutorLogs } from "../../../core/submission/executor-logs";
import type { ArchiveOffer } from "../../../core/submission/fast-start";
import { parseProperties } from "../../../core/submission/java-properties";
import { withinRights } from "../../../core/submission/optional-rights";
import { findSparkContainer } from "../../../core/submission/pods/spark-container";
import { DEFAULTS_FILE } from "../../../core/submission/user-conf";
import { isRefusal } from "../../../kube/api-error";
import type { KubeClient } from "../../../kube/client";
import { PodCheck } from "../../../kube/pod-check";
import type { Runtime } from "../../../runtime/cache";
import type { AccountController } from "../../account/controller";
import type { ArchiveController } from "../../cache/controller";
import { Credentials } from "./credentials";
import { markInvalidating } from "../decide/decide";
import { keepWaiting, MissingObject, waitLimitSeconds, type Waiting } from "../decide/early-submission";
import type { Exposer } from "./routes";
import { findRemains, statusAfterRefusal } from "../decide/failed-attempt";
import { launch, type Launch } from "./launch";
import type { LogRouter, LogRouting } from "./log-router";
import { inState } from "../decide/run-progress";

export interface Attempt {
  readonly status: ApplicationStatus;
  readonly warnings: readonly string[];
}

export interface SubmitterOptions extends Pick<Launch, "onDriver"> {
  readonly settings: OperatorSettings;
  readonly masterUrl: string;
  readonly accounts: AccountController;
  readonly logs: LogRouter;
  readonly exposer: Exposer;
  readonly archives?: ArchiveController;
}

/** Starts an application's next run. */
export class Submitter {
  private readonly podCheck: PodCheck;
  private readonly credentials: Credentials;

  constructor(
    private readonly runtime: Runtime,
    private readonly options: SubmitterOptions,
  ) {
    this.podCheck = new PodCheck(runtime.client);
    this.credentials = new Credentials(runtime, options.settings);
  }

  /**
   * Invalid input or a rejection by the API server counts as a failed attempt, unless the application may wait for it
   * to be lifted. Any other error is thrown, so that the next reconcile retries the same attempt.
   */
  async submit(application: StoredApplication, isFirstTry: boolean): Promise<Attempt | Waiting | "wait"> {
    const attempt = this.nextAttempt(application);
    try {
      const spec = parseSpec(application.spec);
      attempt.specHash = runHash(spec);
      // An edit during a suspension resets nothing else, but its sizes must not be overridden.
      if (attempt.specHash !== application.status?.specHash) delete attempt.raisedMemory;
      return await this.start(
        { ...application, spec: withRaisedMemory(spec, attempt.raisedMemory) },
        attempt,
        isFirstTry,
      );
    } catch (error) {
      if (!(error instanceof InvalidInput || isRefusal(error))) throw error;
      const { namespace } = application.metadata;
      if (isAboutFullQuota(error) && (await this.options.archives?.releaseQuota(namespace))) return "wait";
      return this.afterRefusal(
        application,
        { ...attempt, specHash: attempt.specHash ?? contentHash(error.message) },
        error,
      );
    }
  }

  private async afterRefusal(
    application: StoredApplication,
    attempt: ApplicationStatus,
    error: Error,
  ): Promise<Attempt | Waiting> {
    const { namespace } = application.metadata;
    const remains = await findRemains(this.runtime.client, namespace, attempt.submissionID!);
    if (remains.driver) this.options.onDriver(remains.driver);
    const failure = (message: string): Attempt => ({
      status: statusAfterRefusal(attempt, message, remains),
      warnings: [],
    });
    const limit = waitLimitSeconds(application, error, this.options.settings);
    if (remains.driver || remains.hasService || limit === 0) return failure(error.message);
    this.options.accounts.restoreIfMissing(namespace, error.message);
    return (
      keepWaiting(application, error.message, limit, this.runtime.now()) ??
      failure(`${error.message} (waited ${limit} s)`)
    );
  }

  private nextAttempt(application: StoredApplication): ApplicationStatus {
    const { metadata, status = {} } = application;
    const { runNumber = 0, submissionAttempts = 0, executionAttempts, consecutiveFailures, raisedMemory } = status;
    return {
      runNumber: runNumber + 1,
      submissionID: submissionIdOf(metadata.uid, runNumber + 1),
      submissionAttempts: submissionAttempts + 1,
      lastSubmissionAttemptTime: toTimestamp(this.runtime.now()),
      executionAttempts,
      consecutiveFailures,
      raisedMemory,
      defaultLimits: defaultDeadlines(application, this.options.settings),
    };
  }

  /** With quota enforcement, an application that may wait needs room for its initial executors as well as its driver. */
  private async checkRoom(application: Application, submission: Submission, submissionId: string): Promise<void> {
    const [{ client }, { settings }] = [this.runtime, this.options];
    if (!settings.webhook?.resourceQuotaEnforcement || !quotaWaitSeconds(application, settings)) return;
    const { namespace } = application.metadata;
    // A driver that an earlier reconcile created is already counted in the quota.
    const { driver, hasService } = await findRemains(client, namespace, submissionId);
    if (!driver && !hasService) checkQuota(submission, await client.list(RESOURCE_QUOTA, { namespace }));
  }

  private archiveOffer({ metadata, status }: Pick<StoredApplication, "metadata" | "status">): ArchiveOffer | undefined {
    const { archives } = this.options;
    if (status?.fastStart?.reason === "Resubmitting") return () => fastStartStatus("VolumeUnavailable");
    return archives && ((image) => archives.offer(metadata.namespace, image));
  }

  private async start(
    application: Application,
    attempt: ApplicationStatus,
    isFirstTry: boolean,
  ): Promise<Attempt | "wait"> {
    const { client, now } = this.runtime;
    const { settings, masterUrl, logs, exposer, onDriver } = this.options;
    const { submissionID: submissionId, specHash } = attempt as Required<ApplicationStatus>;
    const { application: configured, conf, sparkConfigMapData } = await configure(client, application, settings);
    checkRunnable(configured, settings);
    const logging = await logs.route(configured, conf);
    if (logging === "wait") return logging;
    const provided = await this.credentials.provide({ ...configured, spec: logging.spec }, conf);
    const uiUrl = exposer.uiUrlFor({ ...configured, submissionId, uiPort: uiPortIn(conf) });
    const { spec, uiProxyBase } = withProxyConf(withUiPolicy(provided.spec, settings.ui, uiUrl), conf, uiUrl);

    const executorLogs = executorLogsOf(application, attempt, settings);
    const built = buildSubmission({
      executorLogs,
      archiveOffer: this.archiveOffer(application),
      application: { ...application, spec },
      sparkConfigMapData,
      submissionId,
      submitTime: now(),
      masterUrl,
    });
    const submission = withinRights(built, settings);
    await this.podCheck.check(configured);
    await this.checkRoom(application, submission, submissionId);
    const result = await launch(client, {
      application: application.metadata,
      submission,
      submissionId,
      specHash,
      inputsHash: contentHash([spec, sparkConfigMapData]),
      isFirstTry,
      onDriver,
    });
    if (result === "deleted") throw new Error("the application was deleted during submission");
    if (result === "superseded") return { status: markInvalidating(attempt, specHash), warnings: [] };
    const submitted = { ...describeRun(attempt, submission, logging, executorLogs), uiProxyBase };
    return {
      status: inState(submitted, "SUBMITTED"),
      warnings: [...logging.warnings, ...provided.warnings, ...submission.warnings.map(describeProblem)],
    };
  }
}

function executorLogsOf(
  { metadata }: Application,
  attempt: ApplicationStatus,
  { ui, runRecords }: OperatorSettings,
): ExecutorLogs {
  const values = {
    appNamespace: metadata.namespace,
    appName: metadata.name,
    appId: sparkApplicationId(attempt.submissionID!),
    startMillis: String(Date.parse(attempt.lastSubmissionAttemptTime!)),
  };
  return { url: ui.logUrl && fillLogUrl(ui.logUrl, values), keepsLastLines: runRecords?.executorLogs };
}

function describeRun(
  attempt: ApplicationStatus,
  submission: Submission,
  { serverUrl, server }: Exclude<LogRouting, "wait">,
  { url }: ExecutorLogs,
): ApplicationStatus {
  const podName = submission.pod.metadata!.name!;
  return {
    ...attempt,
    executionAttempts: (attempt.executionAttempts ?? 0) + 1,
    sparkApplicationId: submission.sparkApplicationId,
    driverInfo: { podName },
    historyServer: server,
    historyUrl: serverUrl && `${serverUrl}/history/${submission.sparkApplicationId}/jobs/`,
    logUrl: url && fillLogUrl(url, { podName }),
    image: findSparkContainer(submission.pod.spec!.containers, "driver")!.image,
    sizes: submission.sizes,
    fastStart: submission.fastStart,
    uiPort: submission.uiPort ?? 0,
  };
}

export interface Configured extends Pick<SubmissionRequest, "application" | "sparkConfigMapData"> {
  /**
   * The Spark properties from the application's sparkConf and spark-defaults.conf, merged over the stack's defaults.
   */
  readonly conf: Readonly<Record<string, string>>;
}

/** Reads the application's sparkConfigMap, and fills in the defaults that depend on its content. */
export async function configure(client: KubeClient, own: Application, settings: OperatorSettings): Promise<Configured> {
  const { metadata, spec } = own;
  const configMap = spec.sparkConfigMap
    ? await client.get(CONFIG_MAP, { namespace: metadata.namespace, name: spec.sparkConfigMap })
    : undefined;
  if (spec.sparkConfigMap && !configMap)
    throw new MissingObject([problem("spec.sparkConfigMap", spec.sparkConfigMap, "does not exist: create it")]);
  const fileConf = Object.fromEntries(parseProperties(configMap?.data?.[DEFAULTS_FILE] ?? ""));
  const application = withStackDefaults(
    { ...own, spec: configMap ? withDefaults(spec, fileConf) : spec },
    settings,
    fileConf,
  );
  return { application, sparkConfigMapData: configMap?.data, conf: { ...fileConf, ...application.spec.sparkConf } };
}
