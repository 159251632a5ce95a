import { setTimeout } from "node:timers/promises";
import { POD } from "../../operator/api/kinds";
import { SPARK_APPLICATION } from "../../operator/api/spark-application/kind";
import { stateOf } from "../../operator/api/spark-application/status";
import { Cache } from "../../operator/runtime/cache";
import { createNamespace, eventually, kubectl, sandboxClient, unique } from "../support/cluster";
import { silent } from "../support/local-operator";
import { LOCAL_ONLY, otherStack, stackFile } from "../support/pulumi";
import { render } from "../support/render";

export type Install = Awaited<ReturnType<typeof install>>;

/** Deploys a stack's config, and gives what removes it again. */
type Deploy = (name: string, config: Record<string, unknown>) => Promise<() => Promise<unknown>>;

const withPulumi: Deploy = async (name, config) => {
  const stack = await otherStack(name, config);
  await stack.up();
  return stack.destroy;
};

/** Deploys what a checkout renders. For an install of hundreds of objects, that is much quicker than Pulumi. */
export const withKustomize =
  (checkout = "."): Deploy =>
  async (name, config) => {
    const out = await render(stackFile({ ...LOCAL_ONLY, ...config }), checkout);
    const overlay = `--kustomize=${out}/overlays/webhook-and-metrics`;
    await kubectl("apply", "--server-side", `--kustomize=${out}/job-namespaces`);
    await kubectl("apply", "--server-side", overlay);
    await kubectl("rollout", "status", "deployment", `--namespace=${String(config.namespace)}`);
    return () => kubectl("delete", overlay, "--ignore-not-found", "--wait=false");
  };

/** An operator with the default settings but no run records, under a prefix of its own. */
export async function install(config: object = {}, otherNamespaces: string[] = [], deploy = withPulumi) {
  const groupPrefix = unique("trial");
  const home = `${groupPrefix}-operator`;
  const namespace = await createNamespace(`${groupPrefix}-jobs`);
  const crds = { groupPrefix, keepOnDestroy: false };
  const undeploy = await deploy(groupPrefix, {
    crds,
    namespace: home,
    jobNamespaces: [namespace, ...otherNamespaces],
    ui: undefined,
    runRecords: false,
    ...config,
  });
  const client = await sandboxClient(groupPrefix);
  const pod = async () =>
    (
      await client.list(POD, { namespace: home, labelSelector: `app.kubernetes.io/name=${groupPrefix}-spark-operator` })
    ).find(({ metadata }) => !metadata.deletionTimestamp)!;

  /** The sum of the operator's series that start so. */
  async function metric(pattern: string) {
    const text = await (await fetch(`http://${(await pod()).status!.podIP}:8080/metrics`)).text();
    return [...text.matchAll(new RegExp(`^${pattern}\\S* (\\S+)$`, "gm"))].reduce(
      (sum, [, value]) => sum + Number(value),
      0,
    );
  }
  const writes = () => metric('rest_client_requests_total{method="(?!GET)\\w+",resource="(?!leases)');
  return {
    client,
    home,
    namespace,
    metric,
    writes,
    cpuSeconds: () => metric("process_cpu_seconds_total"),
    residentMegabytes: async () => (await metric("process_resident_memory_bytes")) / 1e6,
    /** Waits until it has nothing left to write. */
    async settle() {
      for (let before = -1; before !== (before = await writes());) await setTimeout(1500);
    },
    async restart() {
      await kubectl("delete", "pod", (await pod()).metadata.name, `--namespace=${home}`);
      await eventually(async () => (await metric("workqueue_adds_total")) || Promise.reject(new Error("not leading")));
    },
    async remove() {
      await undeploy();
      await kubectl("delete", "namespace", namespace, "--wait=false");
    },
  };
}

/** Follows applications through a watch, in one namespace or in all, keeping only what `view` gives of each. */
export async function watchApplications(
  { client, namespace }: { client: Install["client"]; namespace?: string },
  labelSelector?: string,
) {
  const view = ({ metadata: { name, namespace, uid, resourceVersion }, status }: any) => ({
    metadata: { name, namespace, uid, resourceVersion },
    state: stateOf(status),
    message: status?.applicationState?.errorMessage,
    executors: Object.keys(status?.executorState ?? {}).length,
  });
  const namespaces = namespace ? [namespace] : undefined;
  const cache = new Cache({ kind: SPARK_APPLICATION, namespaces, labelSelector, view });
  const stop = new AbortController();
  await cache.start({ client, log: silent, signal: stop.signal, resyncSeconds: 1e5 } as any);
  let onView = (view: any) => void view;
  cache.onChange(({ view }) => onView(view));
  return {
    stop: () => stop.abort(),
    /** Resolves once so many applications have met the test, from now on. */
    until: (count: number, isMet: (each: ReturnType<typeof view>) => boolean) =>
      new Promise<void>((resolve, reject) => {
        const met = new Set<string>();
        onView = (each) => {
          if (each.state.includes("FAIL")) reject(new Error(`${each.metadata.name} is ${each.state}: ${each.message}`));
          if (isMet(each) && met.add(each.metadata.name).size === count) resolve();
        };
      }),
  };
}
