// What one namespace's jobs pay while other namespaces do their worst.
import { setTimeout } from "node:timers/promises";
import { POD } from "../../operator/api/kinds";
import { SPARK_APPLICATION } from "../../operator/api/spark-application/kind";
import { createNamespace, kubectl, unique } from "../support/cluster";
import { SPEC, steadyJobs } from "./burst";
import { inParallel, percentile, report } from "./figures";
import { install, type Install } from "./install";

const LARGE_JOBS = 160;
const LARGE_BYTES = 495_000;
const JOBS = 240;
const DRY_RUN_CLIENTS = 4;

/** Keeps sending a version that a careless pattern takes minutes to refuse. Gives how many were refused. */
async function sendLongVersions({ client }: Install, namespace: string, until: AbortSignal) {
  const application = {
    metadata: { namespace, name: "long" },
    spec: { ...SPEC, sparkVersion: `${"1.".repeat(100_000)}!` },
  };
  let refused = 0;
  const keepSending = async () => {
    while (!until.aborted)
      await client
        .create(SPARK_APPLICATION, application, { dryRun: "All" })
        .catch(({ message }) => message.includes("spec.sparkVersion") && refused++);
  };
  await Promise.all(Array.from({ length: DRY_RUN_CLIENTS }, keepSending));
  return refused;
}

export async function tenants() {
  const others = await Promise.all(["lost", "long", "large"].map((stem) => createNamespace(unique(stem))));
  const [lost, long, large] = others;
  const operator = await install({}, others);
  const { client, home } = operator;
  const spec = { ...SPEC, suspend: true, arguments: [`€${"x".repeat(LARGE_BYTES)}`] };
  await inParallel(LARGE_JOBS, (index) =>
    client.create(SPARK_APPLICATION, { metadata: { namespace: large, name: `large-${index}` }, spec } as any),
  );
  await kubectl("delete", "namespace", lost);
  await operator.settle();

  const stop = new AbortController();
  const restart = async () => {
    await setTimeout(10_000);
    await kubectl("rollout", "restart", "deployment", `--namespace=${home}`);
    await kubectl("rollout", "status", "deployment", `--namespace=${home}`);
  };
  const [refused, seconds] = await Promise.all([
    sendLongVersions(operator, long, stop.signal),
    steadyJobs(client, Array(JOBS).fill(operator.namespace)).finally(() => stop.abort()),
    restart(),
  ]);
  const [median, slowest] = [0.5, 0.99].map((share) => percentile(seconds, share));
  console.log(`${refused} long versions were refused, and the median job took ${median.toFixed(2)} s`);
  report("submission across a restart, 99th percentile", `${slowest.toFixed(2)} s`, "under 2 s", slowest < 2);
  const crashes = (await client.list(POD, { namespace: home })).at(-1)!.status!.containerStatuses![0].restartCount;
  const memory = `${crashes} crashes, ${(await operator.residentMegabytes()).toFixed(0)} MB`;
  report("the operator, under its default memory limit", memory, "no crash", crashes === 0);
  await operator.remove();
  await kubectl("delete", "namespace", long, large, "--wait=false");
}
