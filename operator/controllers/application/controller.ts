import { warning } from "../../api/event";
import type { OperatorSettings } from "../../api/install/settings";
import { CONFIG_MAP, DISRUPTION_BUDGET, NETWORK_POLICY, VOLUME_CLAIM } from "../../api/kinds";
import { SPARK_APPLICATION, type StoredApplication } from "../../api/spark-application/kind";
import { isFinished, isRunInProgress, stateOf, type ApplicationStatus } from "../../api/spark-application/status";
import { groupKindsOf } from "../../core/submission";
import type { Runtime } from "../../runtime/cache";
import { Controller, type Result } from "../../runtime/controller";
import type { EventRecorder } from "../../runtime/event-recorder";
import type { JobScope } from "../../runtime/job-scope";
import { keyOf, refOf } from "../../runtime/keys";
import type { AccountController } from "../account/controller";
import type { CacheController } from "../cache/controller";
import type { ServerDirectory } from "../history/server-directory";
import type { ApplicationCache } from "../shared/application-cache";
import type { ApplicationMetrics } from "../shared/application-metrics";
import type { RouteRegistry } from "../shared/route-registry";
import type { UsageController } from "../usage/controller";
import { Actor } from "./act/actor";
import { LogRouter } from "./act/log-router";
import { RunRoutes } from "./act/routes";
import { StatusWriter } from "./act/status-writer";
import { Submitter } from "./act/submitter";
import { podWebhookFailure } from "./act/webhook-check";
import { isInherited } from "./decide/adoption";
import { conclude } from "./decide/conclude";
import { withStalledSubmission } from "./decide/conditions";
import { decide } from "./decide/decide";
import { isAttemptOpen } from "./decide/records";
import { awaitsRun } from "./decide/states";
import { Observer } from "./observe/observer";
import { PodWatch } from "./observe/pod-watch";
import { Orphans } from "./orphans";

export interface ApplicationControllerOptions {
  readonly settings: OperatorSettings;
  readonly applications: ApplicationCache;
  readonly metrics: ApplicationMetrics;
  readonly scope: JobScope;
  readonly events: EventRecorder;
  readonly registry: RouteRegistry;
  readonly servers: ServerDirectory;
  readonly accounts: AccountController;
  readonly cache?: CacheController;
  readonly usage?: UsageController;
  readonly masterUrl: string;
}

/** Reconciles SparkApplications. A reconcile observes, calls `decide`, acts, and writes the status at most once. */
export class ApplicationController {
  private readonly applications: ApplicationCache;
  private readonly controller: Controller;
  private readonly pods: PodWatch;
  private readonly routes: RunRoutes;
  private readonly observer: Observer;
  private readonly actor: Actor;
  private readonly statuses: StatusWriter;
  private readonly orphans: Orphans;
  /** The UIDs of applications that were created under this replica's leadership and that it has not tried to submit. */
  private readonly neverSubmitted = new Set<string>();

  constructor(
    private readonly runtime: Runtime,
    private readonly options: ApplicationControllerOptions,
  ) {
    const { settings, applications, scope, registry, servers } = options;
    this.applications = applications;
    this.controller = new Controller(runtime, {
      name: "spark-application-controller",
      concurrency: settings.workers,
      reconcile: (key) => this.reconcile(key),
      cache: applications,
      reportStall: (key, { message }) => this.reportStall(key, message),
      isUrgent: (key) => isRunInProgress(stateOf(applications.get(refOf(key))?.status)) || this.orphans.has(key),
    });
    const onChange = (key: string, delayMs?: number): void => this.controller.enqueue(key, delayMs);
    const enqueueAllIn = (namespace: string): void => {
      for (const { metadata } of applications.values()) if (metadata.namespace === namespace) onChange(keyOf(metadata));
    };
    const namespaces = scope.watched;
    const checkWebhook = (namespace: string): Promise<string | undefined> =>
      podWebhookFailure(runtime.client, namespace);
    const pods = (this.pods = new PodWatch(runtime, { namespaces, checkWebhook, onChange }));
    const routes = new RunRoutes(runtime, {
      ui: settings.ui,
      registry,
      namespaces,
      onChange,
      onDeclaredChange: enqueueAllIn,
    });
    this.routes = routes;
    const submitter = new Submitter(runtime, {
      ...options,
      routes,
      logs: new LogRouter(runtime, servers),
      isFirstTry: (uid) => this.neverSubmitted.delete(uid),
      onDriver: (pod) => pods.cacheDriver(pod),
    });
    const kinds = [
      ...[CONFIG_MAP, VOLUME_CLAIM, DISRUPTION_BUDGET, ...routes.kinds, ...groupKindsOf(settings.batchSchedulers)],
      ...(settings.executorNetworkPolicies ? [NETWORK_POLICY] : []),
    ];
    this.observer = new Observer(runtime, { ...options, pods, kinds });
    this.actor = new Actor(runtime, { ...options, submitter, routes });
    this.statuses = new StatusWriter(runtime, options);
    this.orphans = new Orphans(runtime, { ...options, pods, observer: this.observer, actor: this.actor });
    applications.onChange(({ view: { metadata, json, groupPrefix }, deleted }) => {
      const last = deleted && json ? { ...(JSON.parse(json) as StoredApplication), groupPrefix } : undefined;
      if (last && this.isServed(last)) this.orphans.remember(last);
      onChange(keyOf(metadata));
    });
    scope.onJoin(enqueueAllIn);
  }

  /** Runs until the runtime stops. Call it only after the application cache has started. */
  async run(): Promise<void> {
    this.applications.onChange(({ view: { metadata, status }, previous, deleted }) => {
      if (deleted || status) this.neverSubmitted.delete(metadata.uid);
      // An application from a namespace's first list may have been begun by an earlier leader.
      else if (!previous && !this.runtime.unreadable?.has(metadata.namespace)) this.neverSubmitted.add(metadata.uid);
    });
    await Promise.all([this.pods.start(), this.routes.start()]);
    await this.controller.run();
    const { runRecords, usageTotals } = this.options.settings;
    if ((runRecords || usageTotals) && this.runtime.signal.reason !== "lost") await this.orphans.handOver();
  }

  private async reconcile(key: string): Promise<Result> {
    const application = await this.applications.load(this.runtime.client, refOf(key));
    await this.orphans.record(key, application);
    if (!application || application.metadata.deletionTimestamp || !this.isServed(application)) {
      this.pods.discard(key);
      return {};
    }
    const readPods = this.pods.ledger.podsOf(key);
    let observation = await this.observer.observe(application, this.neverSubmitted.has(application.metadata.uid));
    let decision = decide(observation);
    let outcome = await this.actor.act(observation, decision.steps);
    if (outcome.submission) {
      observation = await this.observer.afterSubmission(observation, outcome.submission);
      decision = decide(observation);
      outcome = await this.actor.act(observation, decision.steps);
    }
    const { status, events, requeueAfterMs } = conclude(observation, decision, outcome.exposure);
    await this.untilUsageAdded(application, status);
    const stored = await this.statuses.write(application, status, events);

    const { driver } = observation;
    if (driver && !(driver.submissionId === status.submissionID && isAttemptOpen(status)))
      this.pods.ledger.markRecorded(driver);
    this.pods.ledger.forget(key, readPods);
    if (!decision.isVerbatim) await this.statuses.writeResult(stored);
    return { requeueAfterMs };
  }

  /** A finished application may be deleted at once, and a crash would then lose the usage that only its status has. */
  private async untilUsageAdded({ metadata, status }: StoredApplication, next: ApplicationStatus): Promise<void> {
    const last = status?.endedAttempts?.at(-1);
    if (last && isFinished(stateOf(next)) && !isFinished(stateOf(status)))
      await this.options.usage?.untilAdded(metadata.namespace, last.submissionID);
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

  private async reportStall(key: string, message: string): Promise<void> {
    const { client, now } = this.runtime;
    const application = await this.applications.load(client, refOf(key));
    if (!application) return;
    const event = warning("SparkApplicationStalled", `The operator keeps retrying: ${message}`);
    this.options.events.emit(SPARK_APPLICATION, application.metadata, event);
    if (awaitsRun(application.status ?? {}))
      await this.statuses.write(application, withStalledSubmission(application, message, now()));
  }
}
