import { contentHash } from "../../api/content-hash";
import { warning, type Event } from "../../api/event";
import type { OperatorSettings } from "../../api/install/settings";
import { InvalidInput, orInvalid } from "../../api/invalid-input";
import { NETWORK_POLICY, POD } from "../../api/kinds";
import { ANNOTATIONS, runNowRequest } from "../../api/labels";
import { SPARK_APPLICATION, type StoredApplication } from "../../api/spark-application/kind";
import { parseSpec, runHash } from "../../api/spark-application/parse";
import { isRunInProgress, stateOf } from "../../api/spark-application/status";
import { defaultTimeToLive } from "../../core/application/default-limits";
import { portalUiUrl } from "../../core/routes/portal-urls";
import { groupKindsOf } from "../../core/submission/gang-schedulers";
import type { ApplicationCache } from "../shared/application-cache";
import type { Runtime } from "../../runtime/cache";
import { Controller, earliestRequeue, type Result } from "../../runtime/controller";
import type { EventRecorder } from "../../runtime/event-recorder";
import type { JobScope } from "../../runtime/job-scope";
import { keyOf, refOf } from "../../runtime/keys";
import type { ApplicationMetrics } from "../shared/application-metrics";
import type { RouteRegistry } from "../shared/route-registry";
import type { AccountController } from "../account/controller";
import type { ArchiveController } from "../cache/controller";
import type { ServerDirectory } from "../history/server-directory";
import { adopt } from "./observe/foreign-run";
import { cleanRun } from "./observe/run-objects";
import { withStalledSubmission } from "./decide/conditions";
import { decide, type Step } from "./decide/decide";
import { Exposer } from "./act/routes";
import { isInherited } from "./decide/inherited-status";
import { LogRouter } from "./act/log-router";
import { Recorder } from "./act/recorder";
import { RunObserver, type ObservedRun } from "./observe/run-observer";
import { StatusWriter } from "./act/status-writer";
import { Submitter } from "./act/submitter";

const POLL_MS = 1000;

export interface ApplicationControllerOptions {
  readonly settings: OperatorSettings;
  readonly applications: ApplicationCache;
  readonly metrics: ApplicationMetrics;
  readonly scope: JobScope;
  readonly events: EventRecorder;
  readonly registry: RouteRegistry;
  readonly servers: ServerDirectory;
  readonly accounts: AccountController;
  readonly archives?: ArchiveController;
  readonly masterUrl: string;
}

/** Reconciles SparkApplications. A reconcile observes, calls `decide`, acts, and writes the status at most once. */
export class ApplicationController {
  private readonly applications: ApplicationCache;
  private readonly controller: Controller;
  private readonly runs: RunObserver;
  private readonly exposer: Exposer;
  private readonly submitter: Submitter;
  private readonly statuses: StatusWriter;
  private readonly recorder: Recorder;
  /** The UIDs of applications that were created under this replica's leadership and that it has not tried to submit. */
  private readonly neverSubmitted = new Set<string>();

  constructor(
    private readonly runtime: Runtime,
    private readonly options: ApplicationControllerOptions,
  ) {
    const { settings, scope, registry, servers, accounts, masterUrl } = options;
    const reconcile = (key: string): Promise<Result> => this.reconcile(key);
    this.controller = new Controller(runtime, {
      name: "spark-application-controller",
      concurrency: settings.workers,
      reconcile,
      cache: options.applications,
      reportStall: (key, { message }) => this.reportStall(key, message),
      isUrgent: (key) => isRunInProgress(stateOf(this.applications.get(refOf(key))?.status)),
    });
    const enqueue = (key: string, delayMs?: number): void => this.controller.enqueue(key, delayMs);
    this.applications = options.applications;
    this.applications.onChange(({ view }) => enqueue(keyOf(view.metadata)));
    this.runs = new RunObserver(runtime, settings, scope.watched, enqueue);
    const enqueueAllIn = (namespace: string): void => {
      for (const { metadata } of this.applications.values())
        if (metadata.namespace === namespace) enqueue(keyOf(metadata));
    };
    this.exposer = new Exposer(runtime, {
      ui: settings.ui,
      registry,
      namespaces: scope.watched,
      onChange: enqueue,
      onDeclaredChange: enqueueAllIn,
    });
    this.submitter = new Submitter(runtime, {
      settings,
      masterUrl,
      accounts,
      archives: options.archives,
      exposer: this.exposer,
      onDriver: (pod) => this.runs.cacheDriver(pod),
      logs: new LogRouter(runtime, servers),
    });
    this.statuses = new StatusWriter(runtime, { ...options, exposer: this.exposer });
    this.recorder = new Recorder(runtime, options);
    scope.onJoin(enqueueAllIn);
  }

  /** Runs until the runtime stops. Call it only after the application cache has started. */
  async run(): Promise<void> {
    this.applications.onChange(({ view: { metadata, status }, previous, deleted }) => {
      if (deleted || status) this.neverSubmitted.delete(metadata.uid);
      // An application from a namespace's first list may have been begun by an earlier leader.
      else if (!previous && !this.runtime.unreadable?.has(metadata.namespace)) this.neverSubmitted.add(metadata.uid);
    });
    if (this.options.settings.runRecords)
      this.applications.onChange(({ view, deleted }) => deleted && view.json && this.recordDeletion(view.json));
    await Promise.all([this.runs.start(), this.exposer.start()]);
    await Promise.all([this.controller.run(), this.recorder.run()]);
  }

  private recordDeletion(json: string): void {
    const application = { ...(JSON.parse(json) as StoredApplication), groupPrefix: this.options.settings.groupPrefix };
    const pods = this.runs.podsOf(keyOf(application.metadata), application.status?.submissionID);
    if (this.isServed(application)) this.recorder.afterDeletion(application, this.statuses.accounting(pods));
  }

  private async reconcile(key: string): Promise<Result> {
    const application = await this.applications.load(this.runtime.client, refOf(key));
    if (!application || application.metadata.deletionTimestamp || !this.isServed(application)) {
      this.runs.discard(key);
      return {};
    }
    const adopted = await adopt(this.runtime.client, application, this.runs.driversOf(key));
    // The status write triggers the next reconcile.
    if (adopted) return this.statuses.write(application, adopted);
    const run = await this.runs.observe(application);
    const { spec, status: { isRecordDue, ...status } = {} } = application;
    // The record comes first, because the next step may delete the pod whose log it keeps.
    if (isRecordDue) await this.recorder.write(application, run.driver);
    const step = decide({
      ...run,
      spec,
      status,
      editedHash: this.editedHash(application),
      runNow: runNowRequest(application.metadata),
      defaultTimeToLive: defaultTimeToLive(application, this.options.settings),
      now: this.runtime.now(),
    });
    // Any other step may be repeated many times before it writes a status, and would write the record again each time.
    const next: Step = isRecordDue && step.action !== "record" ? { action: "record", status } : step;
    const { requeueAfterMs } = await this.act(next, application, run);
    run.markRecorded();
    return earliestRequeue(requeueAfterMs, run.pollInMs);
  }

  /**
   * A run that this operator began is followed to its end, even if its namespace stops being a job namespace. A run
   * inherited from Kubeflow is not, and neither is one that another shard follows.
   */
  private isServed({ metadata, status }: StoredApplication): boolean {
    const { scope, settings } = this.options;
    if (scope.includes(metadata.namespace)) return true;
    return isRunInProgress(stateOf(status)) && !isInherited(status) && status!.shard === settings.shard;
  }

  /**
   * Returns the spec's new hash if an edit requires a new run. An invalid edit leaves the current run alone, and is
   * reported in an event.
   */
  private editedHash(application: StoredApplication): string | undefined {
    const { metadata, spec, status } = application;
    if (!status?.specHash || status.observedGeneration === metadata.generation) return undefined;
    if (status.submissionID && metadata.annotations?.[ANNOTATIONS.keepsRun] === status.submissionID) return undefined;
    const hash = orInvalid(() => runHash(parseSpec(spec)));
    if (!(hash instanceof InvalidInput)) return hash === status.specHash ? undefined : hash;
    this.recordEvents(application, [warning("SparkApplicationSpecUpdateFailed", hash.message)]);
    return undefined;
  }

  private async act(step: Step, application: StoredApplication, run: ObservedRun): Promise<Result> {
    const [{ client, now }, { driver }] = [this.runtime, run];
    switch (step.action) {
      case "record": {
        const { requeueAfterMs } = await this.statuses.write(application, step.status, run);
        return earliestRequeue(requeueAfterMs, step.wakeAt && step.wakeAt - now().getTime());
      }
      case "submit":
        return this.submit(application);
      case "clean": {
        const isClean = await cleanRun(client, application, [
          ...this.exposer.kinds,
          ...groupKindsOf(this.options.settings.batchSchedulers),
          ...(this.options.settings.executorNetworkPolicies ? [NETWORK_POLICY] : []),
        ]);
        return isClean ? this.statuses.write(application, step.status) : { requeueAfterMs: POLL_MS };
      }
      case "stopDriver":
        // The kubelet stops a pod that is past this deadline. Unlike deleting the pod, that keeps the driver's log.
        await client.mergePatch(POD, driver!.metadata, {
          metadata: { uid: driver!.metadata.uid },
          spec: { activeDeadlineSeconds: 1 },
        });
        return {};
      case "deleteDriver":
        await client.delete(POD, driver!.metadata);
        return {};
      case "deleteApplication":
        await client.delete(SPARK_APPLICATION, application.metadata, application.metadata.resourceVersion);
        return {};
    }
  }

  private async submit(application: StoredApplication): Promise<Result> {
    const attempt = await this.submitter.submit(application, this.neverSubmitted.delete(application.metadata.uid));
    if (attempt === "wait") return { requeueAfterMs: POLL_MS };
    const status = { ...attempt.status, uiUrl: portalUiUrl(this.options.settings.ui.portal, application.metadata) };
    if ("warnings" in attempt) {
      const result = await this.statuses.write(application, status);
      const events = attempt.warnings.map((message) => warning("SparkApplicationSettingIgnored", message));
      this.recordEvents(application, events);
      return result;
    }
    if (contentHash(status) !== contentHash(application.status)) {
      this.applications.put(await this.runtime.client.replaceStatus(SPARK_APPLICATION, application, status));
      this.recordEvents(application, [warning("SparkApplicationWaiting", status.conditions![0]!.message)]);
    }
    return { requeueAfterMs: attempt.requeueAfterMs };
  }

  private async reportStall(key: string, message: string): Promise<void> {
    const { client, now } = this.runtime;
    const application = await this.applications.load(client, refOf(key));
    if (!application) return;
    this.recordEvents(application, [warning("SparkApplicationStalled", `The operator keeps retrying: ${message}`)]);
    if (!["", "PENDING_RERUN", "RESUMING"].includes(stateOf(application.status))) return;
    const status = withStalledSubmission(application, message, now());
    this.applications.put(await client.replaceStatus(SPARK_APPLICATION, application, status));
  }

  private recordEvents({ metadata }: StoredApplication, events: readonly Event[]): void {
    for (const event of events) this.options.events.record(SPARK_APPLICATION, metadata, event);
  }
}
