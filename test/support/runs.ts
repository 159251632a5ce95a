import { SPARK_RUN } from "../../operator/api/spark-run/kind";
import { submit } from "../operator/core/submission/support";
import { eventually, sandboxClient, unique } from "./cluster";

/** Waits until an application has this many records, and returns them oldest first. */
export function recordsOf({ name, namespace, groupPrefix }: any, count: number, limitSeconds?: number) {
  return eventually(async () => {
    const all = await (await sandboxClient(groupPrefix)).list(SPARK_RUN, { namespace });
    const own = all.filter(({ spec }) => spec.application === name);
    expect(own).toHaveLength(count);
    return own.sort(
      (left, right) =>
        left.spec.startTime.localeCompare(right.spec.startTime) || left.spec.attempt - right.spec.attempt,
    );
  }, limitSeconds);
}

/** Completed runs of a PySpark job, an hour each, with these figures. */
export function measuredRuns(count: number, executor: object, figures: object = {}, day = 10): any[] {
  const efficiency = {
    peakHeapMiB: 2970,
    peakUnifiedMiB: 500,
    peakOverheadMiB: 300,
    busyCores: 3,
    garbageCollectionShare: 0.01,
    widestStage: 200,
    spilledMiB: 0,
  };
  const { sizes } = submit({ executor });
  return Array.from({ length: count }, (_, index) => ({
    spec: {
      result: "COMPLETED",
      sizes,
      startTime: `2026-06-${day + index}T02:00:00Z`,
      endTime: `2026-06-${day + index}T03:00:00Z`,
    },
    status: { efficiency: { ...efficiency, ...figures } },
  }));
}

/** Stores measured runs of a job that is far too large, as the operator would have. */
export async function plantRecords(
  { namespace, groupPrefix }: any,
  count: number,
  job: { application: string; schedule?: string },
) {
  const client = await sandboxClient(groupPrefix);
  for (const { spec, status } of measuredRuns(count, { memory: "8g" })) {
    const run = {
      metadata: { namespace, name: unique("planted") },
      spec: { ...spec, ...job, submissionID: "", attempt: 1, duration: "1h" },
    };
    await client.replaceStatus(SPARK_RUN, await client.create(SPARK_RUN, run), status);
  }
}
