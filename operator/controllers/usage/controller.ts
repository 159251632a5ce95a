import { once } from "node:events";
import { DAY_MS } from "../../api/duration";
import { warning } from "../../api/event";
import type { OperatorSettings } from "../../api/install/settings";
import { SPARK_APPLICATION } from "../../api/spark-application/kind";
import { CHECKPOINT_KEPT_MS, type AttemptUsage } from "../../core/totals";
import { hasCode } from "../../kube/api-error";
import type { Runtime } from "../../runtime/cache";
import { Controller, drain, type Result } from "../../runtime/controller";
import type { EventRecorder } from "../../runtime/event-recorder";
import type { JobScope } from "../../runtime/job-scope";
import { keyOf, refOf } from "../../runtime/keys";
import type { ApplicationCache, ApplicationView } from "../shared/application-cache";
import { Backlog } from "./backlog";
import { TotalsWriter, type Written } from "./writer";

/** A running attempt causes a write at most once in each such period, however often its status changes. */
const PERIOD_MS = 15 * 60_000;
/** The running attempts that enter a new period within this time share a write. */
const BATCH_MS = 1000;
/** This comes after the hand-over of records, within the same grace period. */
const HAND_OVER_LIMIT_MS = 4000;

export interface UsageControllerOptions {
  readonly settings: OperatorSettings;
  readonly applications: ApplicationCache;
  readonly scope: JobScope;
  readonly events: EventRecorder;
}

const keyFor = (namespace: string): string => keyOf({ namespace, name: "usage" });
const periodOf = (time: string): number => Math.floor(Date.parse(time) / PERIOD_MS);

/** Adds the usage in applications' statuses to each namespace's SparkUsages, and deletes the old ones. */
export class UsageController {
  private readonly backlog = new Backlog();
  private readonly writer: TotalsWriter;
  private readonly controller: Controller;

  constructor(
    private readonly runtime: Runtime,
    private readonly options: UsageControllerOptions,
  ) {
    this.writer = new TotalsWriter(runtime, options.settings.rates);
    this.controller = new Controller(runtime, {
      name: "spark-usage-controller",
      concurrency: 4,
      reconcile: (key) => this.reconcile(refOf(key).namespace),
      isUrgent: (key) => this.backlog.hasEnded(refOf(key).namespace),
      reportStall: (key, { message }) => Promise.resolve(this.reportStall(refOf(key).namespace, message)),
    });
  }

  /** Runs until the runtime stops. Call it only after the scope and the application cache have started. */
  async run(): Promise<void> {
    const { applications, scope } = this.options;
    for (const view of applications.values()) this.follow(view);
    for (const namespace of scope.names) this.controller.enqueue(keyFor(namespace));
    applications.onChange(({ view, previous, deleted }) => {
      this.follow(view, previous);
      // The last word on a deleted application's running attempt comes through `add`.
      const gone = [...(previous?.attempts ?? []), ...(deleted ? view.attempts : [])];
      const running = gone.filter(({ hasEnded }) => !hasEnded);
      this.backlog.remove(view.metadata.namespace, running);
    });
    scope.onJoin((namespace) => {
      for (const view of applications.values()) if (view.metadata.namespace === namespace) this.follow(view);
      this.controller.enqueue(keyFor(namespace));
    });
    await this.controller.run();
  }

  /** Adds an ended attempt that no status tells of. */
  add(namespace: string, attempt: AttemptUsage): void {
    this.backlog.put(namespace, attempt);
    this.controller.enqueue(keyFor(namespace));
  }

  /** Resolves when the totals hold an ended attempt, or sooner if they are slow or refused. It never fails. */
  async untilAdded(namespace: string, submissionID: string): Promise<void> {
    if (!this.runtime.signal.aborted) await this.backlog.untilAdded(namespace, submissionID);
  }

  /** Writes what is due before this leader stops, because the next one cannot know of a deleted application. */
  async handOver(): Promise<void> {
    const limit = AbortSignal.timeout(HAND_OVER_LIMIT_MS);
    const due = this.backlog.namespaces().filter((namespace) => this.backlog.hasEnded(namespace));
    const writeAll = async (namespace: string): Promise<void> => {
      while (this.backlog.hasEnded(namespace) && !limit.aborted) await this.write(namespace);
    };
    await Promise.race([drain(due, writeAll, limit), once(limit, "abort")]);
  }

  /** A run that this operator began counts to its end, even if its namespace stops being a job namespace. */
  private follow(view: ApplicationView, previous?: ApplicationView): void {
    const { scope, settings } = this.options;
    const { namespace } = view.metadata;
    const isOwnRun = (each?: ApplicationView): boolean =>
      Boolean(each?.attempts.some(({ hasEnded }) => !hasEnded)) && each!.status?.shard === settings.shard;
    if (!scope.includes(namespace) && !isOwnRun(view) && !isOwnRun(previous)) return;
    for (const attempt of view.attempts) {
      const earlier = previous?.attempts.find(({ submissionID }) => submissionID === attempt.submissionID);
      if (!earlier?.hasEnded) this.take(namespace, attempt, earlier);
    }
  }

  private take(namespace: string, attempt: AttemptUsage, earlier: AttemptUsage | undefined): void {
    if (attempt.hasEnded) return this.add(namespace, attempt);
    this.backlog.put(namespace, attempt);
    if (periodOf(attempt.time) !== periodOf(earlier?.time ?? attempt.startTime))
      this.controller.enqueue(keyFor(namespace), BATCH_MS);
  }

  private async reconcile(namespace: string): Promise<Result> {
    const isServed = this.options.scope.includes(namespace);
    if (!isServed && this.backlog.of(namespace).length === 0) return {};
    const written = await this.write(namespace).catch((error: unknown) => {
      if (!hasCode(error, 403, 404)) throw error;
      this.backlog.noteWrite(namespace, isServed);
      if (isServed) throw error;
      // The namespace is gone, or the operator's rights in it are.
      this.backlog.remove(namespace, this.backlog.of(namespace));
    });
    if (this.backlog.hasEnded(namespace)) return { requeueAfterMs: 0 };
    if (!written?.totals.length) return {};
    const hasEndedCheckpoints = written.totals.some(({ spec }) => spec.checkpoints.some(({ progress }) => !progress));
    return { requeueAfterMs: hasEndedCheckpoints ? CHECKPOINT_KEPT_MS : DAY_MS };
  }

  private async write(namespace: string): Promise<Written> {
    const written = await this.writer.update(namespace, () => this.backlog.of(namespace));
    this.backlog.remove(namespace, written.added);
    this.backlog.noteWrite(namespace, false);
    return written;
  }

  /** Tells the namespace's users through one of the applications that wait. */
  private reportStall(namespace: string, message: string): void {
    const { applications, events } = this.options;
    const waiting = [...applications.values()].find(
      ({ metadata, attempts }) =>
        metadata.namespace === namespace &&
        attempts.some(({ submissionID }) => this.backlog.has(namespace, submissionID)),
    );
    const event = warning(
      "SparkUsageDelayed",
      `The usage totals are behind, and the operator keeps trying: ${message}`,
    );
    if (waiting) events.emit(SPARK_APPLICATION, waiting.metadata, event);
  }
}
