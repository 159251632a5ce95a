// Bursts beside the API server's ceiling and the real spark-submit, and what a single job feels.
import { setTimeout } from "node:timers/promises";
import { POD } from "../../operator/api/kinds";
import { SPARK_APPLICATION } from "../../operator/api/spark-application/kind";
import { pathOf } from "../../operator/kube/client";
import { sparkSubmit } from "../oracle/spark-submit";
import { Job } from "../support/applications";
import { createNamespace, kubectl, unique } from "../support/cluster";
import { sandboxTransport } from "../support/local-operator";
import { setPodStatus } from "../support/parked-pods";
import { burst, clear, SPEC, submitByHand, WARM_UP, type Target } from "./burst";
import { median, percentile, report, secondsFor } from "./figures";
import { install, watchApplications, type Install } from "./install";
import { cpuOf, CpuProfile } from "./process-cpu";

const SINGLES = 31;

/** Flips a running job's pod between two phases during some work, and gives how long its status took to follow each time. */
async function statusDelays<Result>(operator: Install, work: () => Promise<Result>) {
  const { client, namespace } = operator;
  const job = await Job.create(SPEC, { namespace, groupPrefix: client.groupPrefix, labels: { probe: "true" } });
  await job.reaches("SUBMITTED");
  const driver = await job.driver();
  const watch = await watchApplications(operator, "probe");
  const delays: number[] = [];
  let isDone = false;
  const flip = async () => {
    for (; !isDone; await setTimeout(400)) {
      const phase = delays.length % 2 ? "Unknown" : "Running";
      const followed = watch.until(1, ({ state }) => state === phase.toUpperCase());
      await setPodStatus(client, driver, { phase });
      delays.push(await secondsFor(() => followed));
    }
  };
  const [result] = await Promise.all([work().finally(() => (isDone = true)), flip()]);
  watch.stop();
  await job.delete();
  return { result, delays };
}

/** Milliseconds from the apply until a watch shows the driver pod. */
async function timeToDriver({ client, namespace, submit }: Target) {
  const page: any = await client.call({ method: "GET", path: pathOf(POD, { namespace }), query: { limit: "500" } });
  const since = { namespace, resourceVersion: page.metadata.resourceVersion, timeoutSeconds: "600" };
  const pods = client.watch(POD, since, new AbortController().signal);
  const times = [];
  while (times.length < SINGLES) {
    const metadata = { namespace, name: unique("burst"), labels: { burst: "single" } };
    const seen = async () => {
      while (!(await pods.next()).value.object.metadata.name?.startsWith(metadata.name));
    };
    const apply = async () => {
      const created = await client.create(SPARK_APPLICATION, { metadata, spec: SPEC } as any);
      await submit?.(client, created.metadata);
    };
    const [seconds] = await Promise.all([secondsFor(seen), apply()]);
    times.push(seconds * 1000);
    await setTimeout(200);
  }
  await pods.return(undefined);
  return median(times);
}

async function sparkSubmitCpuSeconds(namespace: string) {
  const name = unique("submit");
  const spec = { ...SPEC, sparkConf: { "spark.kubernetes.driver.scheduler.name": "nobody" } };
  const request = { application: { metadata: { name, namespace, uid: name }, spec }, submissionId: name };
  const before = cpuOf("self").childMs;
  await sparkSubmit(process.env.SPARK_HOME_4, { ...request, masterUrl: sandboxTransport().server }, "");
  return (cpuOf("self").childMs - before) / 1000;
}

export async function speed({ count, runs }: { count: number; runs: number }) {
  const [off, on] = await Promise.all([
    install({ webhook: { enabled: false }, runRecords: {} }),
    install({ runRecords: {} }),
  ]);
  const byHand = { client: off.client, namespace: await createNamespace(unique("ceiling")), submit: submitByHand };
  const contenders = [
    { title: "webhook off", operator: off, target: 0.9 },
    { title: "webhook on", operator: on, target: 0.8 },
  ].map((each) => ({
    ...each,
    shares: [] as number[],
    rates: [] as number[],
    cpuMs: [] as number[],
    delays: [] as number[],
  }));
  const ceilings: number[] = [];
  const submits: number[] = [];
  const profiles = new Map<Target, CpuProfile>([byHand, off, on].map((target) => [target, new CpuProfile()]));

  // The ceiling's burst has a running job beside it too, so that the load is the same.
  async function measure(target: Target, operator: Install) {
    const cpuBefore = await operator.cpuSeconds();
    const profiled = () => profiles.get(target)!.during(() => burst(target, count));
    const { result: seconds, delays } = await statusDelays(operator, profiled);
    await operator.settle();
    const cpuMs = (((await operator.cpuSeconds()) - cpuBefore) * 1000) / count;
    await clear(target);
    // Deleting the jobs makes their records, which must not be written during the next burst.
    await operator.settle();
    return { rate: (count * 60) / seconds, cpuMs, delays };
  }

  for (const target of [off, byHand, on]) {
    await burst(target, WARM_UP);
    await clear(target);
  }
  await Promise.all([off.settle(), on.settle()]);

  for (let run = 1; run <= runs; run++) {
    submits.push(await sparkSubmitCpuSeconds(byHand.namespace));
    // The ceiling stands between the two, as the machine's speed drifts.
    const first = await measure(off, off);
    const ceiling = await measure(byHand, off);
    const second = await measure(on, on);
    ceilings.push(ceiling.rate);
    for (const [index, { rate, cpuMs, delays }] of [first, second].entries()) {
      const own = contenders[index];
      own.rates.push(rate);
      own.shares.push(rate / ceiling.rate);
      own.cpuMs.push(cpuMs);
      own.delays.push(...delays);
    }
    const rates = [first, second, ceiling].map(({ rate }) => rate.toFixed(0));
    console.log(`run ${run}, a minute: webhook off ${rates[0]}, webhook on ${rates[1]}, ceiling ${rates[2]}`);
  }

  const submit = median(submits);
  const single = await timeToDriver(byHand);
  console.log(
    `ceiling ${median(ceilings).toFixed(0)} a minute; spark-submit ${submit.toFixed(1)} CPU seconds; a driver by hand ${single.toFixed(1)} ms`,
  );
  profiles.get(byHand)!.print("ceiling", runs * count);
  for (const { title, operator } of contenders) profiles.get(operator)!.print(title, runs * count);
  for (const { title, operator, target, shares, rates, cpuMs, delays } of contenders) {
    const share = median(shares);
    const cpu = median(cpuMs);
    const delay = percentile(delays, 0.99);
    const own = await timeToDriver(operator);
    report(
      `${title}, burst of ${count}`,
      `${median(rates).toFixed(0)} a minute, ${(share * 100).toFixed(0)}% of the ceiling`,
      `${target * 100}%`,
      share >= target,
    );
    report(
      `${title}, CPU a job`,
      `${cpu.toFixed(1)} ms, 1/${((submit * 1000) / cpu).toFixed(0)} of spark-submit`,
      "1/500",
      cpu * 500 <= submit * 1000,
    );
    report(
      `${title}, apply to driver`,
      `${own.toFixed(1)} ms, ${(own / single).toFixed(1)} times by hand`,
      "under 3",
      own < 3 * single,
    );
    report(
      `${title}, status delay`,
      `${delay.toFixed(2)} s at the 99th percentile of ${delays.length}`,
      "under 2 s",
      delay < 2,
    );
  }
  await Promise.all([off.remove(), on.remove(), kubectl("delete", "namespace", byHand.namespace, "--wait=false")]);
}
