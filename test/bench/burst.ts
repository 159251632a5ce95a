import { setTimeout } from "node:timers/promises";
import { prefixedKind } from "../../operator/api/group-prefix";
import { CONFIG_MAP, controlledBy, EVENT, POD, SERVICE, type StoredMeta } from "../../operator/api/kinds";
import { SPARK_APPLICATION } from "../../operator/api/spark-application/kind";
import { pathOf, type KubeClient } from "../../operator/kube/client";
import { example } from "../support/applications";
import { eventually, unique } from "../support/cluster";
import { inParallel, secondsFor } from "./figures";
import { watchApplications } from "./install";

const STEADY_JOBS_A_SECOND = 4;

/**
 * The size of a first burst that is not timed. A new CRD costs extra calls until the garbage collector has discovered
 * it, and V8 has yet to compile the hot code.
 */
export const WARM_UP = 200;

export interface Target {
  client: KubeClient;
  namespace: string;
  /** Stands in for the operator, in a namespace that has none. */
  submit?: (client: KubeClient, application: StoredMeta) => Promise<unknown>;
}

/** No driver is scheduled. */
export const SPEC = { ...example("pi").spec, driver: { memory: "512m", schedulerName: "nobody" } };

/** Creates applications as fast as it can, and gives the seconds until all are SUBMITTED. */
export async function burst({ client, namespace, submit }: Target, count: number, stem = unique("burst")) {
  const watch = await watchApplications({ client, namespace }, `burst=${stem}`);
  const offer = async (index: number) => {
    const metadata = { namespace, name: `${stem}-${index}`, labels: { burst: stem } };
    const created = await client.create(SPARK_APPLICATION, { metadata, spec: SPEC } as any);
    await submit?.(client, created.metadata);
  };
  const all = () => Promise.all([watch.until(count, ({ state }) => state === "SUBMITTED"), inParallel(count, offer)]);
  return secondsFor(all).finally(watch.stop);
}

/** Creates a job in each namespace of the list at a steady rate, and gives the seconds that each took to be SUBMITTED. */
export async function steadyJobs(client: KubeClient, namespaces: string[]) {
  const watch = await watchApplications({ client }, "steady");
  const applied = new Map<string, number>();
  const seconds: number[] = [];
  const all = watch.until(namespaces.length, ({ metadata: { name }, state }) => {
    if (state !== "SUBMITTED" || !applied.has(name)) return false;
    seconds.push((performance.now() - applied.get(name)!) / 1000);
    return applied.delete(name);
  });
  const creations = namespaces.map(async (namespace, index) => {
    await setTimeout((index * 1000) / STEADY_JOBS_A_SECOND);
    const metadata = { namespace, name: `job-${index}`, labels: { steady: "true" } };
    applied.set(metadata.name, performance.now());
    await client.create(SPARK_APPLICATION, { metadata, spec: SPEC } as any);
  });
  await Promise.all([all, ...creations]).finally(watch.stop);
  return seconds;
}

/** Waits for the garbage collector too, whose work would otherwise slow the next measure. */
export async function clear({ client, namespace }: Target) {
  const path = pathOf(prefixedKind(SPARK_APPLICATION, client), { namespace });
  // The API server gives up on a large collection halfway.
  const request = { method: "DELETE", path, query: { labelSelector: "burst" }, silenceLimitMs: 120_000 };
  await eventually(() => client.call(request), 1800);
  for (const kind of [SERVICE, POD, CONFIG_MAP]) {
    await eventually(async () => {
      const page: any = await client.call({
        method: "GET",
        path: pathOf(kind, { namespace }),
        query: { limit: "500" },
      });
      if (!page.items.some(({ metadata }: any) => metadata.ownerReferences?.[0].name.startsWith("burst"))) return;
      await setTimeout(2000);
      throw new Error(`${kind.plural} of the burst remain`);
    }, 1800);
  }
}

/** The least that any operator must write for one submission. Its rate is the API server's ceiling. */
export async function submitByHand(client: KubeClient, application: StoredMeta) {
  const { name, namespace, uid } = application;
  const ownerReferences = [controlledBy(SPARK_APPLICATION, { groupPrefix: client.groupPrefix, metadata: application })];
  const create = (kind: any, suffix: string, body: object) =>
    client.create(kind, {
      ...body,
      metadata: { namespace, name: `${name}-${suffix}`, labels: { job: name }, ownerReferences },
    } as any);
  const service = { selector: { job: name }, ports: [{ port: 4040 }] };

  await create(CONFIG_MAP, "conf", { data: { "spark.properties": "spark.some.key=1\n".repeat(112) } });
  await create(POD, "driver", {
    spec: { schedulerName: "nobody", containers: [{ name: "driver", image: "localhost/pause:1" }] },
  });
  await create(SERVICE, "svc", { spec: { ...service, clusterIP: "None" } });
  await create(SERVICE, "ui-svc", { spec: service });
  await client.replaceStatus(
    SPARK_APPLICATION,
    { metadata: application },
    { applicationState: { state: "SUBMITTED" } },
  );
  await client.create(EVENT, {
    metadata: { namespace, name },
    involvedObject: { namespace, name, uid },
    reason: "Submitted",
  } as any);
}
