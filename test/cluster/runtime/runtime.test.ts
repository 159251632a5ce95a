import { KubeConfig } from "@kubernetes/client-node";
import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";
import { CONFIG_MAP, LEASE } from "../../../operator/api/kinds";
import { SPARK_APPLICATION } from "../../../operator/api/spark-application/kind";
import { KubeClient } from "../../../operator/kube/client";
import { HttpsTransport, type ApiRequest, type Transport } from "../../../operator/kube/transport";
import { Cache } from "../../../operator/runtime/cache";
import { LeaderElection } from "../../../operator/runtime/leader-election";
import { ResourceCache } from "../../../operator/runtime/resource-cache";
import { Job, parkedSpec } from "../../support/applications";
import { createNamespace, eventually, kubectl, sandboxClient, unique } from "../../support/cluster";
import { localRuntime, sandboxTransport, silent, startOperator } from "../../support/local-operator";

const namespace = unique("runtime");
beforeAll(() => createNamespace(namespace));
afterAll(() => kubectl("delete", "namespace", namespace, "--wait=false"));

/** A connection to the real API server that the test can cut, and whose requests it can alter. */
function breakableLink() {
  const real = sandboxTransport();
  const responses: { destroy(error: Error): void }[] = [];
  const link = {
    isCut: false,
    alter: (request: ApiRequest) => request,
    async open(request: ApiRequest) {
      if (link.isCut) throw new Error("cut");
      const response = await real.open(link.alter(request));
      if (request.query?.watch) responses.push(response);
      return response;
    },
    cut() {
      link.isCut = true;
      for (const response of responses.splice(0)) response.destroy(new Error("cut"));
    },
  };
  return link;
}

describe("a cache", () => {
  async function watching(set: string, count: number) {
    const client = await sandboxClient();
    const create = (name: string) =>
      client.create(CONFIG_MAP, { metadata: { namespace, name: `${set}-${name}`, labels: { set } } } as any);
    for (let index = 0; index < count; index++) await create(String(index));
    const link = breakableLink();
    const { runtime, stop } = localRuntime(link);
    const cache = new Cache({
      kind: CONFIG_MAP,
      namespaces: [namespace],
      labelSelector: `set=${set}`,
      view: (each) => each,
    });
    await cache.start(runtime);
    const names = () => [...cache.values()].map(({ metadata }) => metadata.name).sort();
    const remove = (name: string) => client.delete(CONFIG_MAP, { namespace, name: `${set}-${name}` });
    return { create, remove, names, link, stop, cache };
  }

  test("holds every page of a list", async () => {
    const { names, stop } = await watching("paged", 520);
    stop.abort();
    expect(names()).toHaveLength(520);
  });

  test.each([
    ["resumed", (request: ApiRequest) => request],
    ["expired", (request: ApiRequest) => ({ ...request, query: { ...request.query, resourceVersion: "1" } })],
  ])("catches up on what happened while its watch was down (%s)", async (set, alter) => {
    const { create, remove, names, link, stop } = await watching(set, 2);
    link.cut();
    await remove("0");
    await create("new");
    link.alter = (request) => ((link.alter = (each) => each), alter(request));
    link.isCut = false;
    await eventually(() => expect(names()).toEqual([`${set}-1`, `${set}-new`]), 30).finally(() => stop.abort());
  });

  test("never goes back behind a write of its own", async () => {
    const { cache, stop } = await watching("own", 1);
    stop.abort();
    const [before] = cache.values();
    cache.put(await (await sandboxClient()).mergePatch(CONFIG_MAP, before.metadata, { data: { a: "b" } }));
    cache.put(before);
    expect(cache.get(before.metadata)!.data).toEqual({ a: "b" });
  });
});

test("a cache of our kinds keeps little of large objects, stays within its budget, and still loads each whole", async () => {
  const [client, own] = [await sandboxClient(), await createNamespace(unique("large"))];
  const specs = [
    ...Array.from({ length: 4 }, () => parkedSpec({ suspend: true, arguments: [`€${"x".repeat(400_000)}`] })),
    ...Array.from({ length: 20 }, () => parkedSpec({ suspend: true, arguments: ["x".repeat(20_000)] })),
  ];
  const jobs = await Promise.all(specs.map((spec) => Job.create(spec, { namespace: own })));
  const { runtime, stop } = localRuntime();
  const options = { kind: SPARK_APPLICATION, groupPrefix: undefined, namespaces: [own], budget: 50_000 };
  const cache = new ResourceCache({ ...options, summarise: () => ({}) });
  await cache.start(runtime);
  stop.abort();
  expect(JSON.stringify([...cache.values()]).length).toBeLessThan(70_000);
  expect(await Promise.all(jobs.map(async (job) => (await cache.load(client, job))!.spec))).toEqual(specs);
  await kubectl("delete", "namespace", own, "--wait=false");
});

describe("leader election", () => {
  function candidate(identity: string, name: string, durationMs: number) {
    const link = breakableLink();
    const timing = { durationMs, renewDeadlineMs: durationMs * 0.6, retryMs: 100 };
    const client = new KubeClient(link, identity);
    const election = new LeaderElection({ client, log: silent, lease: { namespace, name }, identity, timing });
    const shutdown = new AbortController();
    const terms: Transport[] = [];
    const done = election.run(
      async (term) => void terms.push(election.fence(sandboxTransport(), term)),
      shutdown.signal,
    );
    return { election, link, terms, stop: () => (shutdown.abort(), done) };
  }

  test("a leader that is cut off stops writing before another takes over, and can lead again", async () => {
    const first = candidate("first", "cut", 4000);
    await eventually(() => expect(first.election.isLeader).toBe(true));
    const second = candidate("second", "cut", 4000);
    first.link.cut();
    await eventually(() => expect(second.election.isLeader).toBe(true));
    expect(first.election.isLeader).toBe(false);

    first.link.isCut = false;
    await second.stop();
    await eventually(() => expect(first.terms).toHaveLength(2));
    const write = (term: Transport) =>
      new KubeClient(term, "test").create(CONFIG_MAP, { metadata: { namespace, name: "fenced" } });
    await expect(write(first.terms[0])).rejects.toThrow("no longer holds the lease");
    await write(first.terms[1]);
    await first.stop();
  });

  test("a leader whose connections all go silent renews on a new one, and keeps the lease", async () => {
    const config = new KubeConfig();
    config.loadFromDefault();
    const { hostname, port } = new URL(config.getCurrentCluster()!.server);
    const sockets: Socket[] = [];
    const relay = createServer((socket) => {
      const upstream = connect(Number(port), hostname);
      sockets.push(...[socket, upstream].map((each) => each.on("error", () => undefined)));
      socket.pipe(upstream).pipe(socket);
    });
    await once(relay.listen(0, hostname), "listening");
    Object.assign(config.getCurrentCluster()!, {
      server: `https://${hostname}:${(relay.address() as AddressInfo).port}`,
    });
    const client = new KubeClient(new HttpsTransport(config), "silenced");
    const [lease, shutdown] = [{ namespace, name: "silenced" }, new AbortController()];
    const timing = { durationMs: 15_000, renewDeadlineMs: 10_000, retryMs: 100 };
    let leaderships = 0;
    const election = new LeaderElection({ client, log: silent, lease, identity: "silenced", timing });
    const done = election.run(async () => void leaderships++, shutdown.signal);
    await eventually(() => expect(election.isLeader).toBe(true));

    await Promise.all([1, 2, 3, 4].map(() => client.get(LEASE, lease)));
    for (const socket of sockets) socket.unpipe();
    const pastDeadline = Date.now() + timing.renewDeadlineMs;
    const direct = await sandboxClient();
    await eventually(async () =>
      expect(Date.parse((await direct.get(LEASE, lease))!.spec!.renewTime!)).toBeGreaterThan(pastDeadline),
    );
    shutdown.abort();
    await done;
    relay.close();
    for (const socket of sockets) socket.destroy();
    expect(leaderships).toBe(1);
  });

  test("a leader that shuts down hands over without the lease expiring", async () => {
    const first = candidate("first", "released", 3_600_000);
    await eventually(() => expect(first.election.isLeader).toBe(true));
    const second = candidate("second", "released", 3_600_000);
    await first.stop();
    await eventually(() => expect(second.election.isLeader).toBe(true), 30).finally(second.stop);
  });
});

test("an object that a fresh read found gone does not come back with a late event", async () => {
  const client = await sandboxClient();
  const cache = new Cache({ kind: CONFIG_MAP, view: (object) => object });
  const created = await client.create(CONFIG_MAP, { metadata: { namespace, name: "short-lived" } });
  const changed = await client.mergePatch(CONFIG_MAP, created.metadata, { data: { a: "b" } });
  cache.put(created);
  await client.delete(CONFIG_MAP, created.metadata);
  await cache.refresh(client, created.metadata);
  for (const late of [created, changed]) cache.put(late);
  expect(cache.get(created.metadata)).toBeUndefined();
});

test("the operator asks for no pod, ConfigMap, Service or Secret but its own, so others cost it no memory", async () => {
  const real = sandboxTransport();
  const watches = new Map<string, string | undefined>();
  const noting: Transport = {
    open: (request) => (
      request.query?.watch &&
        watches.set(`${request.path.split("/").at(-1)} ${request.query.labelSelector}`, request.query.labelSelector),
      real.open(request)
    ),
  };
  const operator = startOperator({ jobNamespaces: [namespace] }, noting);
  const watched = () => [...watches.keys()].map((each) => each.split(" ")[0]);
  await eventually(() =>
    expect(watched()).toEqual(
      expect.arrayContaining(["pods", "configmaps", "services", "scheduledsparkapplications", "sparkconnects"]),
    ),
  ).finally(operator.stop);
  const unfiltered = [...watches].filter(([, selector]) => !selector).map(([each]) => each.split(" ")[0]);
  expect(unfiltered.sort()).toEqual([
    "scheduledsparkapplications",
    "sparkapplications",
    "sparkconnects",
    "sparkhistoryservers",
    "sparkruns",
  ]);
});
