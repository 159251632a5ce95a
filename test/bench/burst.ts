import { CONFIG_MAP, controlledBy, EVENT, POD, SERVICE, type StoredMeta } from "../../operator/api/kinds";
import { SPARK_APPLICATION } from "../../operator/api/spark-application/kind";
import { pathOf, type KubeClient } from "../../operator/kubernetes/client";
import { example } from "../support/applications";
import { eventually, unique } from "../support/cluster";

const CLIENTS = 16;
const LIMIT_SECONDS = 1800;

export interface Burst {
  namespace: string;
  count: number;
  /** Stands in for the operator, in a namespace that has none. */
  submit?: (client: KubeClient, application: StoredMeta) => Promise<void>;
}

/** Creates applications as fast as it can, and gives how many a minute reached SUBMITTED. No driver is scheduled. */
export async function submissionsPerMinute(client: KubeClient, { namespace, count, submit }: Burst): Promise<number> {
  const burst = unique("burst");
  const labelSelector = `burst=${burst}`;
  const spec = { ...example("pi").spec, driver: { schedulerName: "nobody" } };
  const { value: page } = await client.pages(SPARK_APPLICATION, { namespace, labelSelector }).next();
  const since = {
    namespace,
    labelSelector,
    resourceVersion: page.metadata.resourceVersion,
    timeoutSeconds: String(LIMIT_SECONDS),
  };

  let offered = 0;
  const offer = async () => {
    while (offered < count) {
      const metadata = { namespace, name: `${burst}-${offered++}`, labels: { burst } };
      const created = await client.create(SPARK_APPLICATION, { metadata, spec } as any);
      await submit?.(client, created.metadata);
    }
  };
  const observe = async () => {
    const submitted = new Set<string>();
    for await (const { object } of client.watch(SPARK_APPLICATION, since, new AbortController().signal)) {
      const outcome = object.status?.applicationState;
      if (outcome && outcome.state !== "SUBMITTED")
        throw new Error(`${object.metadata.name}: ${JSON.stringify(outcome)}`);
      if (outcome && submitted.add(object.metadata.name).size === count) return performance.now();
    }
    throw new Error(`the watch ended with ${submitted.size} of ${count} submitted`);
  };

  const started = performance.now();
  const [ended] = await Promise.all([observe(), ...Array.from({ length: CLIENTS }, offer)]);
  await clear(client, namespace, burst);
  return (count * 60_000) / (ended - started);
}

/** Waits for the garbage collector too, whose work would otherwise slow the next burst. */
async function clear(client: KubeClient, namespace: string, burst: string) {
  const query = { labelSelector: `burst=${burst}` };
  await client.call({
    method: "DELETE",
    path: pathOf(SPARK_APPLICATION, { namespace }),
    query,
    silenceLimitMs: 120_000,
  });
  for (const kind of [POD, SERVICE, CONFIG_MAP]) {
    await eventually(async () => {
      if ((await client.list(kind as any, { namespace })).some(({ metadata }) => metadata.name.includes(burst))) {
        throw new Error(`${kind.plural} of ${burst} remain`);
      }
    }, LIMIT_SECONDS);
  }
}

/** The least that any operator must write for one submission. Its rate is the API server's ceiling. */
export async function submitByHand(client: KubeClient, application: StoredMeta) {
  const { name, namespace, uid } = application;
  const ownerReferences = [controlledBy(SPARK_APPLICATION, { metadata: application } as any)];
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
