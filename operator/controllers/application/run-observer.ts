import type { V1Pod } from "@kubernetes/client-node";
import { POD, type Stored } from "../../api/kinds";
import { labelsOf } from "../../api/labels";
import type { StoredApplication } from "../../api/spark-application/kind";
import { isActive, stateOf } from "../../api/spark-application/status";
import { fieldsNeedingWebhook } from "../../build/submission/pods/webhook-fields";
import { messageOf } from "../../kube/api-error";
import type { KubeClient } from "../../kube/client";
import { latestWarning } from "../../kube/status";
import { Cache, type Runtime } from "../../runtime/cache";
import { keyOf } from "../../runtime/keys";
import { PodLedger, type TrackedPod } from "./pod-ledger";
import { viewPod, type PodView } from "./pod-view";
import type { Run } from "./run-progress";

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

  constructor(
    private readonly runtime: Runtime,
    namespaces: readonly string[] | undefined,
    onChange: (applicationKey: string, delayMs: number) => void,
  ) {
    const { launched, appName } = labelsOf(runtime.client);
    const labelSelector = `${launched}=true,${appName}`;
    this.pods = new Cache({ kind: POD, namespaces, labelSelector, view: (pod) => viewPod(pod, runtime.client) });
    this.pods.onChange(({ view, deleted }) =>
      onChange(this.ledger.record(view, deleted), view.role === "executor" ? EXECUTOR_DELAY_MS : 0),
    );
  }

  start(): Promise<void> {
    return this.pods.start(this.runtime);
  }

  /** Returns the driver pods of every run, including those of a deleted application with the same name. */
  driversOf(key: string): TrackedPod[] {
    return this.ledger.podsOf(key).filter(({ role }) => role === "driver");
  }

  /** Caches a driver pod that was just created, because the watch may not have delivered it yet. */
  cacheDriver(pod: Stored<V1Pod>): void {
    this.pods.put(pod);
  }

  /** Forgets the deleted pods of an application that is gone or no longer served. */
  discard(key: string): void {
    this.ledger.forget(key, this.ledger.podsOf(key));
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
    return isRunning ? this.withBlockers(application, run) : run;
  }

  /** Adds the reasons for waiting that appear in no pod's status, and so have to be polled. */
  private async withBlockers(application: StoredApplication, run: ObservedRun): Promise<ObservedRun> {
    const { client, now } = this.runtime;
    const { driver, executors } = run;
    if (driver && isSilentlyPending(driver)) {
      const isOverdue = now().getTime() - Date.parse(application.status!.lastSubmissionAttemptTime!) >= POLL_MS;
      const blocker = isOverdue ? await latestWarning(client, driver.metadata) : undefined;
      return { ...run, driver: { ...driver, blocker }, pollInMs: POLL_MS };
    }
    const awaitsPatchedExecutors =
      !executors.some(({ ending }) => !ending) && fieldsNeedingWebhook(application.spec).length > 0;
    if (driver?.phase !== "Running" || !awaitsPatchedExecutors) return run;
    return {
      ...run,
      executorBlocker: await podWebhookFailure(client, application.metadata.namespace),
      pollInMs: POLL_MS,
    };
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

/** Returns a message if the API server cannot call the pod webhook. A driver reports that only in its own log. */
async function podWebhookFailure(client: KubeClient, namespace: string): Promise<string | undefined> {
  const pod = {
    metadata: { namespace, generateName: "webhook-check-", labels: { [labelsOf(client).launched]: "true" } },
    spec: { containers: [{ name: "check", image: "check" }] },
  };
  const failure = await client.create(POD, pod, { dryRun: "All" }).then(() => "", messageOf);
  // Keep only the webhook's name. The rest of the message has addresses and ports, which change on every try.
  const webhook = /failed calling webhook "([-\w.]+\.sparkoperator\.k8s\.io)"/.exec(failure)?.[1];
  return (
    webhook && `executors cannot be created, as the API server cannot call the webhook ${webhook}: run \`pulumi up\``
  );
}
