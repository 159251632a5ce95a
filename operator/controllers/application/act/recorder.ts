import { warning } from "../../../api/event";
import type { OperatorSettings } from "../../../api/install/settings";
import { SPARK_APPLICATION, type StoredApplication } from "../../../api/spark-application/kind";
import { isActive, stateOf } from "../../../api/spark-application/status";
import { SPARK_RUN } from "../../../api/spark-run/kind";
import { withStackDefaults } from "../../../core/application/stack-defaults";
import { buildRecord, hasFailed, type RunRecord } from "../../../core/runs/record";
import { isAlreadyExists, isRefusal } from "../../../kube/api-error";
import type { Runtime } from "../../../runtime/cache";
import { Controller, type Result } from "../../../runtime/controller";
import type { EventRecorder } from "../../../runtime/event-recorder";
import { keyOf } from "../../../runtime/keys";
import { readTail } from "../observe/driver-log";
import type { TrackedPod } from "../observe/pod-ledger";
import { withUsage, type Accounting } from "../decide/usage";

/** Bounds the memory that records take while they cannot be written. */
const MAX_PENDING = 10_000;

/** Writes the SparkRun of each attempt that has ended. */
export class Recorder {
  /** The records of deleted applications, which have no status left in which to keep the task. */
  private readonly pending = new Map<string, RunRecord>();
  private readonly controller: Controller;

  constructor(
    private readonly runtime: Runtime,
    private readonly options: { readonly settings: OperatorSettings; readonly events: EventRecorder },
  ) {
    const reconcile = (key: string): Promise<Result> => this.writePending(key);
    this.controller = new Controller(runtime, { name: "spark-run-recorder", concurrency: 2, reconcile });
  }

  async run(): Promise<void> {
    if (this.options.settings.runRecords) await this.controller.run();
  }

  /** Throws if the write may succeed later. A record that is refused is given up, so that the application goes on. */
  async write(application: StoredApplication, driver: TrackedPod | undefined): Promise<void> {
    const { client, now } = this.runtime;
    const { settings, events } = this.options;
    if (!settings.runRecords) return;
    const hasLog = hasFailed(application.status!) && driver?.isScheduled && !driver.isGone;
    const spec = withStackDefaults(application, settings).spec;
    const tail = hasLog ? await readTail(client, driver, spec).catch(() => undefined) : undefined;
    const refusal = await this.create(buildRecord(application, now(), tail));
    if (refusal)
      events.record(
        SPARK_APPLICATION,
        application.metadata,
        warning("SparkRunRefused", `The run has no record: ${refusal}`),
      );
  }

  /** Records the attempt that an application's deletion has cut short, or whose record was still due. */
  afterDeletion(application: StoredApplication, accounting: Accounting): void {
    const { status = {} } = application;
    const wasActive = isActive(stateOf(status));
    if (!accounting.runRecords || !(wasActive || status.isRecordDue) || this.pending.size >= MAX_PENDING) return;
    const ended = { ...application, status: wasActive ? withUsage(status, accounting) : status };
    const record = buildRecord(ended, this.runtime.now());
    this.pending.set(keyOf(record.metadata), record);
    this.controller.enqueue(keyOf(record.metadata));
  }

  private async writePending(key: string): Promise<Result> {
    const record = this.pending.get(key);
    if (record) await this.create(record);
    this.pending.delete(key);
    return {};
  }

  /** Returns why the record was refused, if it was. */
  private async create(record: RunRecord): Promise<string | undefined> {
    try {
      await this.runtime.client.create(SPARK_RUN, record);
      return undefined;
    } catch (error) {
      if (isAlreadyExists(error)) return undefined;
      if (isRefusal(error)) return error.message;
      throw error;
    }
  }
}
