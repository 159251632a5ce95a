import { toTimestamp } from "../../operator/api/condition";
import { SPARK_USAGE } from "../../operator/api/spark-usage/kind";
import { addMonths, dayOf, lastDayOf, monthOf, Report, type Dimension } from "../../operator/core/totals";
import type { KubeClient } from "../../operator/kube/client";
import { parkedSpec, type Job } from "./applications";
import { sandboxClient } from "./cluster";
import { exited, setPodStatus } from "./parked-pods";

export const HOUR_MS = 3_600_000;
export const RATES = { coreHour: 0.04, memoryGiBHour: 0.005, currency: "EUR" };

/** A job whose parked driver requests one core and one GiB. */
export const meteredSpec = (spec: object = {}) =>
  parkedSpec({ ...spec, driver: { coreRequest: "1", memory: "512m", memoryOverhead: "512m" } });

export async function startDriver(job: Job, time: number) {
  await job.reaches("SUBMITTED");
  const status = { phase: "Running", startTime: toTimestamp(new Date(time)) };
  await setPodStatus(await sandboxClient(), await job.driver(), status);
  await job.reaches("RUNNING");
}

export async function endDriver(job: Job, time: number, exitCode = 0) {
  const status = exited(exitCode, { finishedAt: toTimestamp(new Date(time)) });
  await setPodStatus(await sandboxClient(), await job.driver(), status);
}

export async function storedRows(client: KubeClient, namespace: string, ...by: Dimension[]) {
  const report = new Report({ from: "2000-01-01", to: "2999-01-01" }, by);
  await client.forEach(SPARK_USAGE, { namespace }, (usage) => report.add(usage));
  return report.rows();
}

export const monthsAgo = (count: number) => addMonths(monthOf(dayOf(new Date())), -count);

/** Stores a month in which each schedule used these core-hours on each day, and four times the GiB-hours. */
export function storeMonth(
  client: KubeClient,
  namespace: string,
  month: string,
  schedules: [schedule: string | undefined, coreHours: (day: number) => number, rates?: object][],
) {
  const totals = schedules.map(([schedule, coreHours, rates]) => {
    const coreSeconds = Array.from({ length: Number(lastDayOf(month).slice(8)) }, (_, day) => coreHours(day) * 3600);
    return { schedule, rates, coreSeconds, memoryGiBSeconds: coreSeconds.map((seconds) => 4 * seconds) };
  });
  const labels = { [`${client.groupPrefix}.sparkoperator.k8s.io/usage-month`]: month };
  const spec = { month, since: "2020-01-01T00:00:00Z", totals, checkpoints: [] };
  return client.create(SPARK_USAGE, { metadata: { namespace, name: month, labels }, spec } as any);
}
