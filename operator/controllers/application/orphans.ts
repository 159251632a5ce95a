import { once } from "node:events";
import { POD } from "../../api/kinds";
import type { StoredApplication } from "../../api/spark-application/kind";
import { isFinished, stateOf } from "../../api/spark-application/status";
import { isOurSubmission } from "../../api/submission-id";
import type { Runtime } from "../../runtime/cache";
import { drain } from "../../runtime/controller";
import type { JobScope } from "../../runtime/job-scope";
import { keyOf, refOf } from "../../runtime/keys";
import type { ApplicationCache } from "../shared/application-cache";
import type { UsageController } from "../usage/controller";
import type { Actor } from "./act/actor";
import { isInherited } from "./decide/adoption";
import { deletion, type Step } from "./decide/decision";
import type { Observation } from "./decide/observation";
import { isLive, type TrackedPod } from "./decide/pods";
import { applicationOf, finalStatus, isAttemptOpen, isFollowedBy, recordOf } from "./decide/records";
import { awaitsRun } from "./decide/states";
import { lastUsageOf } from "./decide/usage";
import type { Observer } from "./observe/observer";
import type { PodWatch } from "./observe/pod-watch";

/** Bounds the memory that deleted applications take while their records cannot be written. */
const MAX_DELETED = 10_000;
/** With the Events' flush and the webhook's drain, this fits in a pod's default grace period of 30 s. */
const HAND_OVER_LIMIT_MS = 15_000;

export interface OrphansOptions {
  readonly applications: ApplicationCache;
  readonly scope: JobScope;
  readonly pods: PodWatch;
  readonly observer: Observer;
  readonly actor: Actor;
  readonly usage?: UsageController;
}

/**
 * Writes the records, and adds the usage, that no status can ask for: that of a deleted application's last attempt, and
 * that of a driver which no application follows.
 */
export class Orphans {
  private readonly deleted = new Map<string, StoredApplication[]>();

  constructor(
    private readonly runtime: Runtime,
    private readonly options: OrphansOptions,
  ) {}

  /** Keeps a deleted application until its last attempt has a record. */
  remember(application: StoredApplication): void {
    const { pods } = this.options;
    const { metadata, status = {} } = application;
    const key = keyOf(metadata);
    const { driver } = pods.podsOf(key, status.submissionID);
    if (driver && !isAttemptOpen(status)) pods.ledger.markRecorded(driver);
    if ((isAttemptOpen(status) || awaitsRun(status)) && this.deleted.size < MAX_DELETED)
      this.deleted.set(key, [...(this.deleted.get(key) ?? []), application]);
  }

  has(key: string): boolean {
    return this.deleted.has(key);
  }

  /** `current` is the application that now has the key, if any. Usually there is nothing to do, and no call is made. */
  async record(key: string, current: StoredApplication | undefined): Promise<void> {
    for (const application of this.deleted.get(key) ?? []) {
      if (!(await this.recordLastAttempt(application))) return;
      const others = this.deleted.get(key)!.slice(1);
      if (others.length > 0) this.deleted.set(key, others);
      else this.deleted.delete(key);
    }
    await this.recordStrays(key, current);
  }

  /** Writes what is due before this leader stops, because the next one cannot know of a deleted application. */
  async handOver(): Promise<void> {
    const { applications, pods } = this.options;
    const limit = AbortSignal.timeout(HAND_OVER_LIMIT_MS);
    const record = (keys: Iterable<string>): Promise<void> =>
      drain(
        new Set(keys),
        async (key) => this.record(key, await applications.load(this.runtime.client, refOf(key))),
        limit,
      );
    const recordAll = async (): Promise<void> => {
      await record(this.deleted.keys());
      // The watch has stopped, and may not have reported the last deletions.
      const unfinished = [...applications.values()].filter(({ status }) => !isFinished(stateOf(status)));
      await drain(unfinished, ({ metadata }) => applications.refresh(this.runtime.client, metadata), limit);
      await record([...this.deleted.keys(), ...pods.ledger.keys().filter((key) => !applications.get(refOf(key)))]);
    };
    await Promise.race([recordAll(), once(limit, "abort")]);
  }

  /** A stray's application was deleted while no operator ran, or had its status overwritten, as by a restore. */
  private async recordStrays(key: string, current: StoredApplication | undefined): Promise<void> {
    const { scope, pods } = this.options;
    const strays = pods.ledger.unrecordedDriversOf(key).filter((driver) => !current || !isFollowedBy(current, driver));
    if (strays.length === 0 || isInherited(current?.status)) return;
    const isOurs = ({ metadata, applicationUid, submissionId = "" }: TrackedPod): boolean =>
      scope.includes(metadata.namespace) && applicationUid !== undefined && isOurSubmission(submissionId);
    for (const driver of strays) {
      if (!isOurs(driver)) pods.ledger.markRecorded(driver);
      else if (await this.isCurrent(key, current))
        await this.recordLastAttempt(applicationOf(driver, this.runtime.client), {
          stop: stopSteps(driver, current),
        });
    }
  }

  /** The applications' cache may be behind the pods' watch. If it was, its change brings another reconcile. */
  private async isCurrent(key: string, read: StoredApplication | undefined): Promise<boolean> {
    const { applications } = this.options;
    await applications.refresh(this.runtime.client, refOf(key));
    return !this.has(key) && applications.get(refOf(key))?.metadata.resourceVersion === read?.metadata.resourceVersion;
  }

  /** Returns false if the record has to wait for the watch, whose report then brings another reconcile. */
  private async recordLastAttempt(application: StoredApplication, stray?: { stop: Step[] }): Promise<boolean> {
    const { pods, observer, actor } = this.options;
    if (!this.runtime.signal.aborted && (await pods.isEndUnreported(application))) return false;
    const observation = await observer.observeDeleted(application);
    if (!observation) return true;
    await this.addUsage(observation, stray !== undefined);
    await actor.act(observation, [...(stray?.stop ?? []), { action: "createRecord", record: recordOf(observation) }]);
    if (observation.driver) pods.ledger.markRecorded(observation.driver);
    return true;
  }

  private async addUsage(observation: Observation, isStray: boolean): Promise<void> {
    const { usage } = this.options;
    const { namespace } = observation.metadata;
    const attempt = usage && lastUsageOf(observation, finalStatus(observation));
    if (!attempt) return;
    // Each new leader finds a stray again, and an earlier one may have observed its end at any time since its start.
    usage.add(namespace, isStray ? { ...attempt, isPartial: true, observedTime: attempt.startTime } : attempt);
    await usage.untilAdded(namespace, attempt.submissionID);
  }
}

/** Nothing else would stop a stray whose application still exists, and it would run beside the next attempt. */
function stopSteps(driver: TrackedPod, current: StoredApplication | undefined): Step[] {
  const isRunning = driver.applicationUid === current?.metadata.uid && isLive(driver) && !driver.ending;
  return isRunning ? [deletion(POD, driver.metadata)] : [];
}
