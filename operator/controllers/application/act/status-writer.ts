import { contentHash } from "../../../api/content-hash";
import type { Event } from "../../../api/event";
import { SPARK_APPLICATION, type StoredApplication } from "../../../api/spark-application/kind";
import { stateOf, type ApplicationStatus } from "../../../api/spark-application/status";
import { RESULT_ANNOTATION, resultOf } from "../../../core/application";
import { hasCode, isRefusal } from "../../../kube/api-error";
import type { Runtime } from "../../../runtime/cache";
import { errorFields } from "../../../runtime/error-fields";
import type { EventRecorder } from "../../../runtime/event-recorder";
import { keyOf } from "../../../runtime/keys";
import type { ApplicationCache } from "../../shared/application-cache";
import type { ApplicationMetrics } from "../../shared/application-metrics";
import { isRestoring } from "../decide/conditions";

export interface StatusWriterOptions {
  readonly applications: ApplicationCache;
  readonly metrics: ApplicationMetrics;
  readonly events: EventRecorder;
}

export class StatusWriter {
  constructor(
    private readonly runtime: Runtime,
    private readonly options: StatusWriterOptions,
  ) {}

  /**
   * The only writer of an application's status. If the status has changed, it also reports the change. Returns the
   * application as it is now stored.
   */
  async write(
    application: StoredApplication,
    status: ApplicationStatus,
    events: readonly Event[] = [],
  ): Promise<StoredApplication> {
    const { metadata, status: previous = {} } = application;
    if (contentHash(status) === contentHash(previous)) return application;
    const stored = await this.runtime.client.replaceStatus(SPARK_APPLICATION, application, status);
    this.options.applications.put(stored);
    for (const event of events) this.options.events.emit(SPARK_APPLICATION, metadata, event);
    const from = stateOf(previous);
    const to = stateOf(status);
    if (to !== "" && !isRestoring(previous, status)) this.options.metrics.count(application, status);
    if (from !== to) this.runtime.log.info({ application: keyOf(metadata), from, to }, "state changed");
    return stored;
  }

  /** Copies a finished application's result to the annotation that a backup keeps, and removes it for a new run. */
  async writeResult(application: StoredApplication): Promise<void> {
    const { metadata } = application;
    const result = resultOf(application);
    if (result === metadata.annotations?.[RESULT_ANNOTATION]) return;
    const patch = { resourceVersion: metadata.resourceVersion, annotations: { [RESULT_ANNOTATION]: result ?? null } };
    try {
      this.options.applications.put(
        await this.runtime.client.mergePatch(SPARK_APPLICATION, metadata, { metadata: patch }),
      );
    } catch (error) {
      // After a conflict or a deletion, the change that caused it brings another reconcile.
      if (hasCode(error, 404, 409)) return;
      if (!isRefusal(error)) throw error;
      this.runtime.log.warn({ application: keyOf(metadata), ...errorFields(error) }, "could not annotate the result");
    }
  }
}
