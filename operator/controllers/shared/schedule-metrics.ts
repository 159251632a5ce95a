import { Gauge, type Registry } from "prom-client";
import type { StoredSchedule } from "../../api/scheduled-application/kind";
import { latenessOf } from "../../core/health";

/** What the gauges need to know about one schedule. Times are in epoch milliseconds. */
export interface ScheduleSample {
  readonly labels: Record<"job_namespace" | "schedule", string>;
  readonly hasFailed: boolean;
  /** From when the schedule counts as having missed its next run. */
  readonly overdueFrom: number;
  readonly skippedUntil: number;
}

export function sampleSchedule(schedule: StoredSchedule): ScheduleSample {
  const { metadata, status } = schedule;
  return {
    labels: { job_namespace: metadata.namespace, schedule: metadata.name },
    hasFailed: status?.lastResult?.state === "FAILED",
    ...latenessOf(schedule),
  };
}

/** Only a schedule in trouble has a series, so that thousands of healthy ones add nothing to a scrape. */
export class ScheduleMetrics {
  private samples: () => ScheduleSample[] = () => [];

  constructor(private readonly registry: Registry) {
    this.gauge("failed", "1 if a schedule's last finished run failed", ({ hasFailed }) => hasFailed);
    this.gauge(
      "missed",
      "1 if a schedule is overdue or invalid, or skipped a tick in the last hour",
      ({ overdueFrom, skippedUntil }) => Date.now() >= overdueFrom || Date.now() < skippedUntil,
    );
  }

  /** Computes the gauges from these samples at each scrape, until the signal fires. */
  track(samples: () => ScheduleSample[], until: AbortSignal): void {
    this.samples = samples;
    until.addEventListener("abort", () => (this.samples = () => []));
  }

  private gauge(trouble: string, help: string, applies: (sample: ScheduleSample) => boolean): void {
    const gauge: Gauge = new Gauge({
      name: `spark_operator_scheduled_run_${trouble}`,
      help,
      labelNames: ["job_namespace", "schedule"],
      registers: [this.registry],
      collect: () => {
        gauge.reset();
        for (const { labels } of this.samples().filter(applies)) gauge.set(labels, 1);
      },
    });
  }
}
