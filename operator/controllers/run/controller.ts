import type { RunRecords } from "../../api/install/run-records";
import { SPARK_RUN, type StoredRun } from "../../api/spark-run/kind";
import { planPruning, summaryOf, type RecordSummary } from "../../core/runs";
import { ignoreNotFound } from "../../kube/api-error";
import { Cache, type Runtime } from "../../runtime/cache";
import { Controller, type Result } from "../../runtime/controller";
import type { JobScope } from "../../runtime/job-scope";
import { keyOf, refOf } from "../../runtime/keys";
import { awaitsEfficiency, FIRST_TRY_MS, EfficiencyController } from "./efficiency-controller";

/** The records that arrive within this time are pruned together. */
const BATCH_MS = 2000;
/** Prune on a timer too: a new namespace shrinks every share, and no record's watch event tells us. */
const MAX_REQUEUE_MS = 600_000;

function summarise(run: StoredRun): RecordSummary & { isUnmeasured: boolean } {
  return { ...summaryOf(run), isUnmeasured: awaitsEfficiency(run) };
}

/** Keeps each namespace's SparkRuns within their bounds, and has the completed ones measured. */
export class RunController {
  private readonly records: Cache<StoredRun, ReturnType<typeof summarise>>;
  private readonly controller: Controller;
  private readonly efficiency: EfficiencyController;

  constructor(
    private readonly runtime: Runtime,
    private readonly scope: JobScope,
    private readonly limits: RunRecords,
  ) {
    this.records = new Cache({ kind: SPARK_RUN, namespaces: scope.watched, isOptional: true, view: summarise });
    const reconcile = (key: string): Promise<Result> => this.prune(refOf(key).namespace);
    this.controller = new Controller(runtime, { name: "spark-run-controller", concurrency: 2, reconcile });
    this.efficiency = new EfficiencyController(runtime);
    this.records.onChange(({ view: { metadata, isUnmeasured }, previous, deleted }) => {
      if (deleted || !scope.includes(metadata.namespace)) return;
      this.controller.enqueue(keyOf({ namespace: metadata.namespace, name: "records" }), BATCH_MS);
      if (limits.efficiency && isUnmeasured && !previous)
        this.efficiency.controller.enqueue(keyOf(metadata), FIRST_TRY_MS);
    });
  }

  async run(): Promise<void> {
    await this.records.start(this.runtime);
    await Promise.all([this.controller.run(), this.efficiency.controller.run()]);
  }

  private async prune(namespace: string): Promise<Result> {
    const { client } = this.runtime;
    const now = this.runtime.now().getTime();
    if (!this.scope.includes(namespace)) return {};
    const records = [...this.records.values()].filter(({ metadata }) => metadata.namespace === namespace);
    const { toDelete, toStrip, nextExpiry } = planPruning(records, this.limits, {
      namespaces: this.scope.names.length,
      now,
    });
    for (const { metadata } of toStrip)
      await client.mergePatch(SPARK_RUN, metadata, { spec: { logs: null } }).catch(ignoreNotFound);
    for (const { metadata } of toDelete) await client.delete(SPARK_RUN, metadata);
    return nextExpiry ? { requeueAfterMs: Math.min(nextExpiry - now, MAX_REQUEUE_MS) } : {};
  }
}
