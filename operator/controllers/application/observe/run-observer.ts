import type { V1Pod } from "@kubernetes/client-node";
import type { OperatorSettings } from "../../../api/install/settings";
import { POD, type Stored } from "../../../api/kinds";
import { labelsOf } from "../../../api/labels";
import type { StoredApplication } from "../../../api/spark-application/kind";
import { isActive, stateOf } from "../../../api/spark-application/status";
import { latestWarning } from "../../../kube/event";
import { Cache, type Runtime } from "../../../runtime/cache";
import { keyOf } from "../../../runtime/keys";
import { ExecutorProbe } from "./executor-probe";
import { PodLedger, type TrackedPod } from "./pod-ledger";
import { viewPod, type PodView } from "./pod-view";
import type { Run } from "../decide/run-progress";

const POLL_MS = 10_000;
/** Executors change in bursts, so their changes within this delay are batched into one status write. */
const EXECUTOR_DELAY_MS = 500;

export interface ObservedRun extends Run {
  readonly pollInMs?: number;
  /** Call this once the status reflects the observation, so that deleted pods can be forgotten. */
  readonly markRecorded: () => void;
}

/** Watches Spark's pods, and reports what they show about an application's current run. */
export class RunObserver {
  private readonly ledger = new PodLedger();
  private readonly pods: Cache<V1Pod, PodView>;
  private readonly probe: ExecutorProbe;

  constructor(
    private readonly runtime: Runtime,
    settings: OperatorSettings,
    namespaces: readonly string[] | undefined,
    onChange: (applicationKey: string, delayMs: number) => void,
  ) {
    const { launched, appName } = labelsOf(runtime.client);
    const labelSelector = `${launched}=true,${appName}`;
    this.pods = new Cache({ kind: POD, namespaces, labelSelector, view: (pod) => viewPod(pod, runtime.client) });
    this.probe = new ExecutorProbe(runtime, settings, (key) => onChange(key, 0));
    this.pods.onChange(({ view, deleted }) =>
      onChange(
        this.ledger.record(view, deleted, runtime.now().getTime()),
        view.role === "executor" ? EXECUTOR_DELAY_MS : 0,
      ),
    );
  }

  start(): Promise<void> {
    return this.pods.start(this.runtime);
  }

  /** Returns the driver pods of every run, including those of a deleted application with the same name. */
  driversOf(key: string): TrackedPod[] {
    return this.ledger.podsOf(key).filter(({ role }) => role === "driver");
  }

  /** Returns the pods of one run. */
  podsOf(key: string, submissionId: string | undefined): TrackedPod[] {
    return this.ledger.podsOf(key).filter((pod) => pod.submissionId === submissionId);
  }

  /** Caches a driver pod that was just created, because the watch may not have delivered it yet. */
  cacheDriver(pod: Stored<V1Pod>): void {
    this.pods.put(pod);
  }

  /** Forgets the deleted pods of an application that is gone or no longer served. */
  discard(key: string): void {
    this.ledger.forget(key, this.ledger.podsOf(key));
    this.probe.forget(key);
  }

  async observe(application: StoredApplication): Promise<ObservedRun> {
    const { metadata, status = {} } = application;
    const key = keyOf(metadata);
    const isDriver = (pod: PodView): boolean => pod.role === "driver" && pod.submissionId === status.submissionID;
    const isRunning = isActive(stateOf(status));
    if (isRunning && !this.ledger.podsOf(key).some(isDriver)) await this.fetchDriver(application);
    const pods = this.ledger.podsOf(key);
    const driver = pods.find(isDriver);
    const run = {
      driver,
      executors: pods.filter((pod) => pod.role === "executor" && pod.submissionId === status.submissionID),
      markRecorded: () => this.ledger.forget(key, pods),
    };
    if (isRunning && driver?.phase === "Running" && !driver.ending)
      return { ...run, ...(await this.probe.observe(application, driver, run.executors)) };
    this.probe.forget(key);
    return isRunning ? this.withDriverBlocker(application, run) : run;
  }

  /** Adds a reason for waiting that does not appear in the driver's status, and so has to be polled. */
  private async withDriverBlocker(application: StoredApplication, run: ObservedRun): Promise<ObservedRun> {
    const { client, now } = this.runtime;
    const { driver } = run;
    if (!driver || !isSilentlyPending(driver)) return run;
    const isOverdue = now().getTime() - Date.parse(application.status!.lastSubmissionAttemptTime!) >= POLL_MS;
    const blocker = isOverdue ? await latestWarning(client, driver.metadata) : undefined;
    return { ...run, driver: { ...driver, blocker }, pollInMs: POLL_MS };
  }

  /** The cache may lag, so only the API server can confirm that a driver is absent. */
  private async fetchDriver({ metadata, status }: StoredApplication): Promise<void> {
    const name = status?.driverInfo?.podName;
    const pod = name && (await this.runtime.client.get(POD, { namespace: metadata.namespace, name }));
    if (pod) this.pods.put(pod);
  }
}

/** Returns whether the driver is stuck for a reason that only an event reports, such as a failed volume mount. */
function isSilentlyPending(driver: TrackedPod): boolean {
  return driver.phase === "Pending" && driver.isScheduled && !driver.blocker && !driver.isGone;
}
