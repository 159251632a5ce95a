import { buildConditions, MAX_MESSAGE_LENGTH, toTimestamp } from "../../api/condition";
import { contentHash } from "../../api/content-hash";
import { warning, type Event } from "../../api/event";
import type { OperatorSettings } from "../../api/install/settings";
import { InvalidInput, orInvalid } from "../../api/invalid-input";
import { isOwnedBy, POD } from "../../api/kinds";
import { labelsOf, runNowRequest } from "../../api/labels";
import { SCHEDULED_APPLICATION, type ScheduleStatus, type StoredSchedule } from "../../api/scheduled-application/kind";
import { SPARK_APPLICATION } from "../../api/spark-application/kind";
import { stateOf } from "../../api/spark-application/status";
import { checkSchedule } from "../../core/schedule/check";
import { buildRun, runName } from "../../core/schedule/runs";
import type { Timetable } from "../../core/schedule/timetable";
import { apiError, isRefusal } from "../../kube/api-error";
import type { Manifest } from "../../kube/client";
import type { ApplicationCache } from "../shared/application-cache";
import type { Runtime } from "../../runtime/cache";
import { Controller, type Result } from "../../runtime/controller";
import type { EventRecorder } from "../../runtime/event-recorder";
import type { JobScope } from "../../runtime/job-scope";
import { keyOf, refOf } from "../../runtime/keys";
import type { ApplicationMetrics } from "../shared/application-metrics";
import { sampleSchedule, type ScheduleSample } from "../shared/schedule-metrics";
import { ResourceCache } from "../../runtime/resource-cache";
import { historyOf, lastResultOf, planRunNow, planTick, type Run, type SchedulePlan } from "./decide";

const SKIPPED = "ScheduledSparkApplicationSkipped";
const REPLACE_POLL_MS = 1000;
const CACHE_BUDGET = 2 ** 23;
/** Limits the requeue delay, because timers pause while a node sleeps and the clock can be changed. */
const MAX_REQUEUE_MS = 600_000;

export interface ScheduleControllerOptions {
  readonly settings: OperatorSettings;
  readonly scope: JobScope;
  readonly events: EventRecorder;
  readonly applications: ApplicationCache;
  readonly metrics: ApplicationMetrics;
}

/** Starts the runs of each ScheduledSparkApplication, and prunes the old ones. */
export class ScheduleController {
  private readonly schedules: ResourceCache<StoredSchedule, { sample: ScheduleSample }>;
  private readonly controller: Controller;
  private readonly runNames = new Map<string, Set<string>>();

  constructor(
    private readonly runtime: Runtime,
    private readonly options: ScheduleControllerOptions,
  ) {
    const { scope, applications } = options;
    this.schedules = new ResourceCache({
      kind: SCHEDULED_APPLICATION,
      namespaces: scope.watched,
      groupPrefix: options.settings.groupPrefix,
      isReadByNamespace: true,
      budget: CACHE_BUDGET,
      summarise: (schedule) => ({ sample: sampleSchedule(schedule) }),
    });
    this.controller = new Controller(runtime, {
      name: "scheduled-spark-application-controller",
      concurrency: 8,
      reconcile: (key) => this.reconcile(key),
      cache: this.schedules,
      reportStall: (key, { message }) => this.reportStall(key, message),
    });
    this.schedules.onChange(({ view }) => this.controller.enqueue(keyOf(view.metadata)));
    applications.onChange(({ view, previous, deleted }) => {
      this.index(view, deleted);
      if (deleted || stateOf(view.status) !== stateOf(previous?.status)) this.enqueueParent(view);
    });
    scope.onJoin(() =>
      [...this.schedules.values()].forEach(({ metadata }) => this.controller.enqueue(keyOf(metadata))),
    );
  }

  async run(): Promise<void> {
    await this.schedules.start(this.runtime);
    const { metrics, scope } = this.options;
    metrics.schedules.track(
      () =>
        [...this.schedules.values()].flatMap(({ metadata, sample }) =>
          scope.includes(metadata.namespace) ? sample : [],
        ),
      this.runtime.signal,
    );
    await this.controller.run();
  }

  private index(run: Run, isDeleted: boolean): void {
    const key = parentKeyOf(run);
    if (!key) return;
    const names = this.runNames.get(key) ?? new Set();
    if (isDeleted) names.delete(run.metadata.name);
    else names.add(run.metadata.name);
    if (names.size > 0) this.runNames.set(key, names);
    else this.runNames.delete(key);
  }

  private enqueueParent(run: Run): void {
    const key = parentKeyOf(run);
    if (key) this.controller.enqueue(key);
  }

  /** A backfill's runs are left out. If one were pruned or replaced, repeating the backfill would run it again. */
  private runsOf({ metadata }: StoredSchedule): Run[] {
    const { backfill } = labelsOf(this.options.settings);
    return [...(this.runNames.get(keyOf(metadata)) ?? [])]
      .flatMap((name) => this.options.applications.get({ namespace: metadata.namespace, name }) ?? [])
      .filter((run) => isOwnedBy(run.metadata, metadata) && !run.metadata.deletionTimestamp)
      .filter((run) => !run.metadata.labels?.[backfill]);
  }

  private async reconcile(key: string): Promise<Result> {
    const schedule = await this.schedules.load(this.runtime.client, refOf(key));
    if (!schedule || schedule.metadata.deletionTimestamp || !this.options.scope.includes(schedule.metadata.namespace))
      return {};
    const checked = orInvalid(() => checkSchedule(schedule.metadata, schedule.spec, this.options.settings));
    if (!(checked instanceof InvalidInput)) return this.reconcileRuns(schedule, checked.timetable);
    await this.reportInvalid(schedule, checked.message);
    return {};
  }

  /** A requested run is skipped and not postponed, or it would start unexpectedly when the schedule is fixed. */
  private reportInvalid(schedule: StoredSchedule, reason: string): Promise<void> {
    const observedRunNow = runNowRequest(schedule.metadata) || schedule.status?.observedRunNow;
    const events = [warning("ScheduledSparkApplicationFailedValidation", reason)];
    if (observedRunNow !== schedule.status?.observedRunNow)
      events.push(warning(SKIPPED, "The requested run was skipped: the schedule is not valid"));
    const status = { scheduleState: "FailedValidation", reason, nextRun: undefined, observedRunNow };
    return this.recordStatus(schedule, status, events);
  }

  private async reconcileRuns(schedule: StoredSchedule, timetable: Timetable): Promise<Result> {
    const { client, now } = this.runtime;
    const runs = this.runsOf(schedule);
    const observation = { ...schedule, timetable, runs, now: now().getTime() };
    const plan = planRunNow(observation) ?? planTick(observation);
    if (!(await this.clearReplacedRuns(schedule, plan))) return { requeueAfterMs: REPLACE_POLL_MS };
    const { events, ...result } = await this.startRun(schedule, plan, timetable);
    const { expired, ...history } = historyOf(schedule.spec, runs);
    const progress = {
      scheduleState: "Scheduled",
      nextRun: toTimestamp(new Date(plan.nextRun)),
      observedSchedule: timetable.id,
      observedRunNow: plan.request ?? schedule.status?.observedRunNow,
      lastResult: lastResultOf(schedule, runs),
      ...(!plan.request && events.some(({ reason }) => reason === SKIPPED) && { lastSkipTime: toTimestamp(now()) }),
    };
    await this.recordStatus(schedule, { ...result, ...history, ...progress }, events);
    // Prune only after the status write. Until then, the run is the only evidence that its tick was handled.
    for (const { metadata } of expired) await client.delete(SPARK_APPLICATION, metadata);
    return schedule.spec.suspend ? {} : { requeueAfterMs: Math.min(plan.nextRun - now().getTime(), MAX_REQUEUE_MS) };
  }

  /**
   * Under the Replace policy, deletes the unfinished runs. Returns whether the new run can start without overlapping
   * their pods.
   */
  private async clearReplacedRuns(
    { metadata, spec }: StoredSchedule,
    { start, replace }: SchedulePlan,
  ): Promise<boolean> {
    const { client } = this.runtime;
    if (start === undefined || spec.concurrencyPolicy !== "Replace") return true;
    for (const run of replace) await client.delete(SPARK_APPLICATION, run.metadata);
    if (replace.length > 0) return false;
    const { scheduleName, appName, backfill } = labelsOf(client);
    const labelSelector = `${scheduleName}=${metadata.name},${appName}!=${runName(metadata.name, start)},!${backfill}`;
    const fieldSelector = "status.phase!=Succeeded,status.phase!=Failed";
    return (await client.list(POD, { namespace: metadata.namespace, labelSelector, fieldSelector })).length === 0;
  }

  private async startRun(
    schedule: StoredSchedule,
    { start, skips }: SchedulePlan,
    { zone }: Timetable,
  ): Promise<ScheduleStatus & { events: Event[] }> {
    const events = skips.map((message) => warning(SKIPPED, message));
    const earlierReason = schedule.status?.scheduleState === "Scheduled" ? schedule.status.reason : undefined;
    if (start === undefined) return { reason: skips[0] ?? earlierReason, events };
    const run = buildRun(schedule, start, { zone, now: this.runtime.now().getTime() });
    const refusal = await this.createRun(schedule, run);
    if (refusal) {
      const reason = `The run ${run.metadata.name} was refused: ${refusal}`;
      return { reason, events: [...events, warning(SKIPPED, reason)] };
    }
    const started: Event = {
      type: "Normal",
      reason: "ScheduledSparkApplicationStarted",
      message: `Started ${run.metadata.name}`,
    };
    return {
      lastRun: toTimestamp(this.runtime.now()),
      lastRunName: run.metadata.name,
      reason: undefined,
      events: [...events, started],
    };
  }

  /** Creates the run unless an earlier reconcile did. Returns the reason if it cannot be created. */
  private async createRun(schedule: StoredSchedule, run: Required<Manifest>): Promise<string | undefined> {
    const { client } = this.runtime;
    const existing = await client.get(SPARK_APPLICATION, run.metadata);
    if (existing) {
      return isOwnedBy(existing.metadata, schedule.metadata)
        ? undefined
        : "a SparkApplication that does not belong to this schedule has that name: rename it";
    }
    // Deleting a schedule deletes its runs, and the cache may not know yet. The schedule is therefore read after the
    // run: if it is unchanged, the run is absent because it was never created.
    const current = await client.get(SCHEDULED_APPLICATION, schedule.metadata);
    if (current?.metadata.resourceVersion !== schedule.metadata.resourceVersion)
      throw apiError({ code: 409, reason: "Conflict", message: "the schedule has changed since it was read" });
    try {
      this.options.applications.put(await client.create(SPARK_APPLICATION, run));
      return undefined;
    } catch (error) {
      if (isRefusal(error)) return error.message;
      throw error;
    }
  }

  private async reportStall(key: string, message: string): Promise<void> {
    const schedule = await this.schedules.load(this.runtime.client, refOf(key));
    const reason = `The operator keeps retrying: ${message}`;
    if (schedule?.status?.scheduleState !== "Scheduled") return;
    await this.recordStatus(schedule, { scheduleState: "Scheduled", reason }, [
      warning("ScheduledSparkApplicationStalled", reason),
    ]);
  }

  private async recordStatus(
    schedule: StoredSchedule,
    changes: ScheduleStatus,
    events: readonly Event[],
  ): Promise<void> {
    const { metadata, status: previous = {} } = schedule;
    const [observedGeneration, reason] = [metadata.generation, changes.reason?.slice(0, MAX_MESSAGE_LENGTH)];
    const state = changes.scheduleState!;
    const ready = { type: "Ready", isTrue: state === "Scheduled", reason: state, message: reason };
    const conditions = buildConditions(schedule, [ready], this.runtime.now());
    const status = { ...previous, ...changes, reason, observedGeneration, conditions };
    if (contentHash(status) === contentHash(previous)) return;
    this.schedules.put(await this.runtime.client.replaceStatus(SCHEDULED_APPLICATION, schedule, status));
    for (const event of events) this.options.events.record(SCHEDULED_APPLICATION, metadata, event);
  }
}

function parentKeyOf(run: Run): string | undefined {
  const { metadata } = run;
  const name = metadata.labels?.[labelsOf(run).scheduleName];
  return name && keyOf({ namespace: metadata.namespace, name });
}
