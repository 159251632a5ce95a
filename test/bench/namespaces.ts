// What the operator costs with as many listed job namespaces as the documented limit allows.
import { setTimeout } from "node:timers/promises";
import { MAX_LISTED_NAMESPACES, WATCHES_PER_NAMESPACE } from "../../components/preflight/namespace-limit";
import { POD } from "../../operator/api/kinds";
import { SPARK_APPLICATION } from "../../operator/api/spark-application/kind";
import { createNamespace, eventually, kubectl, unique } from "../support/cluster";
import { SPEC, steadyJobs } from "./burst";
import { inParallel, percentile, report } from "./figures";
import { install, watchApplications, withKustomize, type Install } from "./install";

/** Room for the Lease's connection, and for those that the API server keeps to the webhook. */
const OTHER_CONNECTIONS = 50;
/** Longer than a watch may stay silent. */
const IDLE_SECONDS = 100;
const MAX_START_SECONDS = 30;
const MAX_MEGABYTES = 400;

/** Restarts the operator, and gives the seconds from its process's start until a new job in each namespace is SUBMITTED. */
async function secondsToServeAll(operator: Install, names: string[]) {
  const watch = await watchApplications({ client: operator.client });
  await kubectl("delete", "pods", "--all", `--namespace=${operator.home}`);
  // The webhook refuses every job until the new pod is ready.
  const create = (index: number) => {
    const application = { metadata: { namespace: names[index], name: `first-${index}` }, spec: SPEC };
    return eventually(() => operator.client.apply(SPARK_APPLICATION, application as any));
  };
  await Promise.all([
    watch.until(names.length, ({ state }) => state === "SUBMITTED"),
    inParallel(names.length, create),
  ]).finally(watch.stop);
  return Date.now() / 1000 - (await operator.metric("process_start_time_seconds"));
}

async function measure(operator: Install, names: string[]) {
  const start = await secondsToServeAll(operator, names);
  report(
    `from the start to a job in each of ${names.length} namespaces`,
    `${start.toFixed(1)} s`,
    `under ${MAX_START_SECONDS} s`,
    start < MAX_START_SECONDS,
  );
  await operator.settle();
  const slowest = percentile(await steadyJobs(operator.client, names), 0.99);
  report("submission, 99th percentile", `${slowest.toFixed(2)} s`, "under 2 s", slowest < 2);
  await setTimeout(IDLE_SECONDS * 1000);

  const connections = await operator.metric('nodejs_active_handles{type="TLSSocket"');
  // This operator has no watch for run records.
  const allowed = names.length * (WATCHES_PER_NAMESPACE - 1) + OTHER_CONNECTIONS;
  report("connections in use", String(connections), `at most ${allowed}`, connections > 0 && connections <= allowed);
  const megabytes = await operator.residentMegabytes();
  report("resident memory", `${megabytes.toFixed(0)} MB`, `under ${MAX_MEGABYTES} MB`, megabytes < MAX_MEGABYTES);
  const [pod] = await operator.client.list(POD, { namespace: operator.home });
  const log = await kubectl("logs", `--namespace=${operator.home}`, pod.metadata.name);
  const interruptions = log.match(/"msg":"(watch interrupted|lease lost)"/g)?.length ?? 0;
  const crashes = pod.status!.containerStatuses![0].restartCount;
  report(
    "failures",
    `${crashes} crashes, ${interruptions} lost watches or leases`,
    "none",
    crashes + interruptions === 0,
  );
}

export async function namespaces() {
  const stem = unique("listed");
  const others = Array.from({ length: MAX_LISTED_NAMESPACES - 1 }, (_, index) => `${stem}-${index}`);
  await inParallel(others.length, (index) => createNamespace(others[index]));
  const operator = await install({}, others, withKustomize());
  await measure(operator, [operator.namespace, ...others]);
  await operator.remove();
  await kubectl("delete", "namespace", ...others, "--wait=false");
}
