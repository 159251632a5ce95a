import { contentHash } from "../../../api/content-hash";
import type { OperatorSettings } from "../../../api/install/settings";
import { SPARK_APPLICATION, type StoredApplication } from "../../../api/spark-application/kind";
import {
  isActive,
  isFinished,
  isRunInProgress,
  stateOf,
  type ApplicationStatus,
} from "../../../api/spark-application/status";
import { withStackDefaults } from "../../../core/application/stack-defaults";
import { portalUiUrl } from "../../../core/routes/portal-urls";
import { batchSchedulerOf, podGroupOf } from "../../../core/submission/gang-schedulers";
import type { ApplicationCache } from "../../shared/application-cache";
import type { Runtime } from "../../../runtime/cache";
import { earliestRequeue, type Result } from "../../../runtime/controller";
import type { EventRecorder } from "../../../runtime/event-recorder";
import { keyOf } from "../../../runtime/keys";
import type { ApplicationMetrics } from "../../shared/application-metrics";
import type { ArchiveController } from "../../cache/controller";
import { withConditions } from "../decide/conditions";
import { withDiagnosis, withFailedExecutors } from "../decide/diagnosis";
import { eventsFor } from "../decide/events";
import type { Exposer, Exposure } from "./routes";
import { archivePollMs, FastStarter } from "../observe/fast-start";
import type { TrackedPod } from "../observe/pod-ledger";
import { USAGE_REFRESH_MS, withAccounts, type Accounting } from "../decide/usage";
import type { Run } from "../decide/run-progress";

const EXPOSURE_RETRY_MS = 15_000;
const NO_RUN: Run = { executors: [] };

const podsOf = ({ driver, executors }: Run): readonly TrackedPod[] => (driver ? [driver, ...executors] : executors);

export interface StatusWriterOptions {
  readonly settings: OperatorSettings;
  readonly applications: ApplicationCache;
  readonly metrics: ApplicationMetrics;
  readonly events: EventRecorder;
  readonly exposer: Exposer;
  readonly archives?: ArchiveController;
}

/** Completes a status that `decide` or a submission gave, writes it if it has changed, and reports the change. */
export class StatusWriter {
  private readonly watchedSince: number;
  private readonly fastStarter: FastStarter | undefined;

  constructor(
    private readonly runtime: Runtime,
    private readonly options: StatusWriterOptions,
  ) {
    this.watchedSince = runtime.now().getTime();
    this.fastStarter = options.archives && new FastStarter(runtime, options.archives);
  }

  accounting(pods: readonly TrackedPod[]): Accounting {
    const { rates, runRecords } = this.options.settings;
    return { rates, runRecords, pods, watchedSince: this.watchedSince, now: this.runtime.now().getTime() };
  }

  async write(application: StoredApplication, decided: ApplicationStatus, run = NO_RUN): Promise<Result> {
    const { settings } = this.options;
    const explained = await this.explain(application, decided, run);
    const exposure = await this.expose({ ...application, status: explained });
    const driverInfo = exposure?.driverInfo ?? explained.driverInfo;
    const shard = isRunInProgress(stateOf(explained)) ? settings.shard : undefined;
    const uiUrl = portalUiUrl(settings.ui.portal, application.metadata);
    const status = withAccounts(
      application.status ?? {},
      withConditions({ ...explained, driverInfo, shard, uiUrl }, application, this.runtime.now(), exposure?.problem),
      this.accounting(podsOf(run)),
    );
    await this.store(application, status, run);
    return earliestRequeue(
      exposure?.problem ? EXPOSURE_RETRY_MS : undefined,
      status.metering && USAGE_REFRESH_MS,
      archivePollMs(run),
    );
  }

  private async store(application: StoredApplication, status: ApplicationStatus, { executors }: Run): Promise<void> {
    const { applications, events, metrics } = this.options;
    const { metadata, status: previous = {} } = application;
    if (contentHash(status) === contentHash(previous)) return;
    applications.put(await this.runtime.client.replaceStatus(SPARK_APPLICATION, application, status));
    for (const event of eventsFor(previous, status, executors)) events.record(SPARK_APPLICATION, metadata, event);
    metrics.count(application, status);
    const [from, to] = [stateOf(previous), stateOf(status)];
    if (from !== to) this.runtime.log.info({ application: keyOf(metadata), from, to }, "state changed");
  }

  /** Adds what the pods' logs say about the start or a failure. When a run has just ended, also deletes its PodGroup. */
  private async explain(
    application: StoredApplication,
    decided: ApplicationStatus,
    run: Run,
  ): Promise<ApplicationStatus> {
    const { settings } = this.options;
    if (!isActive(stateOf(application.status))) return decided;
    const effective = withStackDefaults(application, settings);
    const followed = (await this.fastStarter?.follow(application, decided, run)) ?? decided;
    const status = await withFailedExecutors(this.runtime, followed, effective.spec, run);
    if (stateOf(status) !== "SUCCEEDING" && stateOf(status) !== "FAILING") return status;
    // Delete the PodGroup, or the batch scheduler keeps its resources reserved.
    const group = podGroupOf(effective);
    if (group && settings.batchSchedulers.includes(batchSchedulerOf(effective.spec)!))
      await this.runtime.client.delete(group.kind, { namespace: application.metadata.namespace, name: group.name });
    return withDiagnosis(this.runtime, status, effective, run.driver);
  }

  private async expose(application: StoredApplication): Promise<Exposure | undefined> {
    const { exposer, settings } = this.options;
    const state = stateOf(application.status);
    if (!isFinished(state) && !isActive(state)) return undefined;
    const effective = withStackDefaults(application, settings);
    return isFinished(state) ? exposer.redirect(effective) : exposer.sync(effective);
  }
}
