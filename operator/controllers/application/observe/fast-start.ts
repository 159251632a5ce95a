import { toTimestamp } from "../../../api/condition";
import { CONFIG_MAP, EVENT, POD } from "../../../api/kinds";
import { ANNOTATIONS } from "../../../api/labels";
import { fastStartStatus, type FastStartReason } from "../../../api/spark-application/fast-start";
import type { StoredApplication } from "../../../api/spark-application/kind";
import { isActive, stateOf, type ApplicationStatus } from "../../../api/spark-application/status";
import { withoutArchive } from "../../../core/fast-start/mount";
import { isStuckOnArchive, MOUNT_GRACE_MS } from "../../../core/fast-start/stuck-volume";
import { executorTemplateIn, TEMPLATE_KEY } from "../../../core/submission/driver-config-map";
import { driverConfigMapName } from "../../../core/submission/driver-names";
import type { Runtime } from "../../../runtime/cache";
import type { ArchiveController } from "../../cache/controller";
import { markInvalidating } from "../decide/decide";
import type { TrackedPod } from "./pod-ledger";
import type { Run } from "../decide/run-progress";

/** An entry point that traces its commands prints a few kilobytes before the JVM starts. */
const LOG_HEAD_BYTES = "262144";
const VERDICT = /^Fast start: (Used|Missing|Stale|Corrupt|OtherJvm|ClassPath|Shadowing|JavaOptions)$/m;
/** These verdicts are about the archive, and the others about the job. */
const ARCHIVE_FAULTS: FastStartReason[] = ["Missing", "Stale", "Corrupt", "OtherJvm"];
const WANTS_ARCHIVE: FastStartReason[] = ["NotReady", "NotMade", "LimitReached", ...ARCHIVE_FAULTS];

const isPendingWithArchive = (pod: TrackedPod): boolean =>
  pod.archive !== undefined && pod.phase === "Pending" && !pod.isGone && !pod.isStopping;

/** A driver that failed may not have got as far as its JVM, so its silence says nothing. */
function verdictIn(log: string, { ending }: TrackedPod): FastStartReason | undefined {
  return (VERDICT.exec(log)?.[1] as FastStartReason | undefined) ?? (ending?.exitCode ? undefined : "EntryPoint");
}

/** Returns when to look again at pods that may be waiting for their archive, which only events would show. */
export function archivePollMs({ driver, executors }: Run): number | undefined {
  return driver && [driver, ...executors].some(isPendingWithArchive) ? MOUNT_GRACE_MS : undefined;
}

/** Follows a run's fast start: learns how it went, asks for an archive, and frees pods that cannot mount theirs. */
export class FastStarter {
  constructor(
    private readonly runtime: Runtime,
    private readonly archives: ArchiveController,
  ) {}

  /** Completes the status that was decided for a run that was active. */
  async follow(application: StoredApplication, decided: ApplicationStatus, run: Run): Promise<ApplicationStatus> {
    const { driver } = run;
    if (!decided.fastStart || !driver || driver.isGone) return decided;
    const freed = isActive(stateOf(decided)) ? await this.free(application, decided, run) : decided;
    if ((driver.phase === "Pending" && !driver.ending) || !driver.isScheduled) return freed;
    const status = await this.withVerdict(freed, driver);
    if (WANTS_ARCHIVE.includes(status.fastStart!.reason)) this.archives.request(driver.metadata, status.image!);
    return status;
  }

  /** The log is read once, when the driver must have got past the start of its JVM. */
  private async withVerdict(status: ApplicationStatus, driver: TrackedPod): Promise<ApplicationStatus> {
    const { reason, archive } = status.fastStart!;
    const hasStarted = driver.ending ?? Object.keys(status.executorState ?? {}).length > 0;
    if (reason !== "Mounted" || !hasStarted) return status;
    const query = { container: driver.container, limitBytes: LOG_HEAD_BYTES };
    const log = await this.runtime.client.log(driver.metadata, query).catch(() => undefined);
    const verdict = log && verdictIn(log, driver);
    if (!verdict) return status;
    const fastStart = fastStartStatus(verdict, { archive });
    if (ARCHIVE_FAULTS.includes(verdict))
      await this.archives.withdraw({ ...driver.metadata, name: archive }, "Retired", fastStart.message);
    return { ...status, fastStart };
  }

  private async free({ metadata }: StoredApplication, status: ApplicationStatus, run: Run): Promise<ApplicationStatus> {
    const pending = [run.driver!, ...run.executors].filter(isPendingWithArchive);
    const archive = pending[0]?.archive;
    if (!archive || !(await this.isStuck(pending[0]!, archive))) return status;
    await this.archives.withdraw({ ...metadata, name: archive }, "Failed", "pods could not mount its volume");
    // No container of the driver has started, so nothing runs twice.
    if (pending[0] === run.driver)
      return { ...markInvalidating(status, status.specHash!), fastStart: fastStartStatus("Resubmitting") };
    await this.replaceExecutors(run.driver!, pending);
    return { ...status, fastStart: fastStartStatus("VolumeUnavailable", { archive }) };
  }

  private async isStuck(pod: TrackedPod, name: string): Promise<boolean> {
    const { client, now } = this.runtime;
    const { namespace, uid, creationTimestamp } = pod.metadata;
    const ageMs = now().getTime() - Date.parse(creationTimestamp!);
    if (ageMs < MOUNT_GRACE_MS) return false;
    const selection = { namespace, fieldSelector: `involvedObject.uid=${uid}` };
    const events = pod.isScheduled && !pod.blocker ? await client.list(EVENT, selection) : [];
    return isStuckOnArchive(
      { ...pod, ageMs, events },
      { name, volume: this.archives.get({ namespace, name })?.volume },
    );
  }

  /** Spark reads the template for each executor that it creates, and replaces a deleted one without counting a failure. */
  private async replaceExecutors(driver: TrackedPod, stuck: readonly TrackedPod[]): Promise<void> {
    const { client, now } = this.runtime;
    const ref = { namespace: driver.metadata.namespace, name: driverConfigMapName(driver.submissionId!) };
    const template = executorTemplateIn((await client.get(CONFIG_MAP, ref)) ?? {});
    if (!template) return;
    const data = { [TEMPLATE_KEY]: JSON.stringify(withoutArchive(template, client)) };
    await client.mergePatch(CONFIG_MAP, ref, { data });
    const annotations = { [ANNOTATIONS.refreshed]: toTimestamp(now()) };
    await client.mergePatch(POD, driver.metadata, { metadata: { annotations } });
    for (const { metadata } of stuck) await client.delete(POD, metadata);
  }
}
