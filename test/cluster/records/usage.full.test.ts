// The operator's clock stands in the past, and moves only when a test moves it.
import { readFileSync } from "node:fs";
import { DAY_MS } from "../../../operator/api/duration";
import { POD } from "../../../operator/api/kinds";
import { labelsOf } from "../../../operator/api/labels";
import { SPARK_APPLICATION } from "../../../operator/api/spark-application/kind";
import { SPARK_CONNECT } from "../../../operator/api/spark-connect/kind";
import { SPARK_RUN } from "../../../operator/api/spark-run/kind";
import { SPARK_USAGE } from "../../../operator/api/spark-usage/kind";
import { dayOf, lastDayOf } from "../../../operator/core/totals";
import type { KubeClient } from "../../../operator/kube/client";
import type { ApiRequest, Transport } from "../../../operator/kube/transport";
import { Random } from "../../faults/random";
import { Job } from "../../support/applications";
import { cli } from "../../support/cli";
import * as cluster from "../../support/cluster";
import { isWrite } from "../../support/faults";
import { sandboxTransport, startOperator } from "../../support/local-operator";
import { setPodStatus } from "../../support/parked-pods";
import { scratchDirectory } from "../../support/projects";
import { endDriver, HOUR_MS, meteredSpec, monthsAgo, RATES, startDriver, storedRows } from "../../support/usage";

const { eventually, kubectl } = cluster;
const groupPrefix = cluster.unique("trial-usage");
const MONTH = monthsAgo(2);

let client: KubeClient;
let namespace: string;
let clock: number;
let operator: ReturnType<typeof startOperator> | undefined;

beforeAll(async () => {
  await cluster.installCrds(groupPrefix);
  client = await cluster.sandboxClient(groupPrefix);
});
beforeEach(async () => {
  namespace = await cluster.createNamespace(cluster.unique("usage"));
  clock = Date.parse(MONTH);
});
afterEach(async () => {
  await operator?.stop();
  await kubectl("delete", "namespace", namespace, "--wait=false");
});
afterAll(() => cluster.removeClusterObjects(groupPrefix));

async function restart(more = {}, transport?: Transport) {
  await operator?.stop();
  const config = { jobNamespaces: [namespace], crds: { groupPrefix }, rates: RATES, ...more };
  operator = startOperator(config, transport, () => new Date(clock));
}

const create = (spec = {}, more = {}) => Job.create(meteredSpec(spec), { namespace, groupPrefix, ...more });

async function runFor(job: Job, hours: number, exitCode = 0) {
  await startDriver(job, clock);
  await endDriver(job, (clock += hours * HOUR_MS), exitCode);
}

async function usage(...args: string[]) {
  const flags = [`--group-prefix=${groupPrefix}`, `--namespace=${namespace}`, "--output=json"];
  const { code, stdout, stderr } = await cli(["usage", `--month=${MONTH}`, ...flags, ...args]);
  return { code, stderr, ...(stdout && JSON.parse(stdout)) };
}

const coreHours = async () => (await storedRows(client, namespace)).reduce((sum, row) => sum + row.coreHours, 0);
const checkpoints = async () => (await client.list(SPARK_USAGE, { namespace })).flatMap(({ spec }) => spec.checkpoints);
const reachesCoreHours = (hours: number) => eventually(async () => expect(await coreHours()).toBeCloseTo(hours, 4));

/** Runs operators one after the other. Each may lose a response, or die just before or just after a write. */
class Crashes {
  readonly counts = { "killed before a write": 0, "killed after a write": 0, "response lost": 0 };
  private isCalm = false;
  private started = Promise.resolve();
  private readonly random = new Random("usage");

  constructor(private readonly config: object) {}

  start() {
    const real = sandboxTransport();
    let isDead = false;
    const open = async (request: ApiRequest) => {
      if (isDead) throw new Error("dead");
      const isHit = !this.isCalm && isWrite(request) && this.random.fraction() < 0.2;
      if (!isHit) return real.open(request);
      const fault = this.random.pick(Object.keys(this.counts) as (keyof Crashes["counts"])[]);
      this.counts[fault]++;
      const isKill = fault !== "response lost";
      isDead = isKill;
      if (fault !== "killed before a write") (await real.open(request).catch(() => undefined))?.resume();
      if (isKill) void this.start();
      throw new Error(fault);
    };
    return (this.started = this.started.then(() => restart(this.config, { open })));
  }

  /** A crash during a submission dates the attempt by its pod, which has the real time. The fault harness has those. */
  async without(work: () => Promise<unknown>) {
    this.isCalm = true;
    await this.started;
    await work();
    this.isCalm = false;
  }
}

/** Follows docs/backup.md. The namespace is emptied with no operator running, and a job runs before the restore. */
async function loseAndRestore(start: () => Promise<void>, meanwhile: () => Promise<void>) {
  const directory = scratchDirectory();
  const [backUp, restore] = [...readFileSync("docs/backup.md", "utf8").matchAll(/```sh\n([^`]*)```/g)].map(([, text]) =>
    text.replace(/(?<=[ ,])(scheduled)?spark(app|conn|rec|use)\b/g, `${groupPrefix}-$&`),
  );
  const shell = async (command: string) =>
    cluster.succeeded(
      await cluster.run("bash", ["-eo", "pipefail", "-c", `cd ${directory}; ${command}`], {
        env: { NAMESPACE: namespace },
      }),
    );
  await operator!.stop();
  await shell(backUp);
  await shell("kubectl delete --filename backup.json --wait=false");
  await eventually(async () => expect(await client.list(POD, { namespace })).toEqual([]));
  expect(await coreHours()).toBe(0);
  await start();
  await meanwhile();
  await shell(restore);
}

test("a month's totals are the sum of its attempts, through crashes, deletions, pruned records and a restore", async () => {
  const crashes = new Crashes({ runRecords: { maxPerNamespace: 3 } });
  const random = new Random("jobs");
  const days = Number(lastDayOf(MONTH).slice(8));
  const labelled = (schedule: string) => ({ labels: { [labelsOf(client).scheduleName]: schedule } });
  const hours: Record<string, number> = { expiring: 0, deleted: 0, kept: 0, retried: 0, stopped: 0 };
  const started = async (kind: string, spec = {}) => {
    const job = await create(spec, labelled(kind));
    await startDriver(job, clock);
    return job;
  };
  const pass = (kind: string) => {
    const length = random.pick([0.25, 1, 3]);
    hours[kind] += length;
    return (clock += length * HOUR_MS);
  };
  // A driver that waits for the garbage collector would be dated by the real time, which is this clock's future.
  const isGone = async (job: Job) => {
    await eventually(async () => expect(await job.read()).toBeUndefined());
    await client.delete(POD, { namespace, name: `${job.name}-driver` });
  };
  const live = async (kind: string) => {
    const restartPolicy = { type: "OnFailure", onFailureRetries: 1, onFailureRetryInterval: 60 };
    let job!: Job;
    await crashes.without(async () => {
      job = await started(kind, { restartPolicy, timeToLiveSeconds: kind === "expiring" ? 0 : 1e8 });
    });
    if (kind === "stopped") {
      pass(kind);
      await job.edit({ suspend: true });
      return job.reaches("SUSPENDED");
    }
    await endDriver(job, pass(kind), kind === "retried" ? 1 : 0);
    if (kind === "expiring") return isGone(job);
    if (kind === "retried") {
      await job.reaches("FAILING");
      await crashes.without(async () => {
        clock += HOUR_MS;
        await client.mergePatch(SPARK_APPLICATION, job, { metadata: { annotations: { wake: "up" } } });
        await startDriver(job, clock);
      });
      await endDriver(job, pass(kind));
    }
    await job.reaches("COMPLETED");
    if (kind !== "deleted") return;
    await job.delete();
    await isGone(job);
  };
  const streamHours = async () =>
    (await storedRows(client, namespace, "schedule")).find(({ schedule }) => schedule === "stream")?.coreHours;

  // The stream begins in the month before, and ends in the month after.
  const streamStart = (clock -= DAY_MS / 2);
  let stream!: Job;
  await crashes.without(async () => {
    await crashes.start();
    stream = await started("stream", { executor: { instances: 0 }, dynamicAllocation: { enabled: true } });
  });
  for (let day = 0; day < days; day++) {
    clock = Date.parse(MONTH) + day * DAY_MS + HOUR_MS;
    // No operator runs for two days.
    if (day === 7 || day === 8) continue;
    await crashes.start();
    for (const kind of [random.pick(Object.keys(hours)), Object.keys(hours)[day % 5]]) await live(kind);
    if (day !== 17) continue;
    await crashes.without(async () => {
      await crashes.start();
      await eventually(async () => expect(await streamHours()).toBeCloseTo((clock - streamStart) / HOUR_MS, 3));
      await loseAndRestore(
        () => crashes.start(),
        async () => {
          const job = await create({}, labelled("kept"));
          await startDriver(job, clock - HOUR_MS);
          await endDriver(job, clock);
          hours.kept++;
          await reachesCoreHours(1);
        },
      );
      await startDriver(stream, clock);
    });
  }
  await crashes.without(async () => {
    clock = Date.parse(MONTH) + (days + 0.5) * DAY_MS;
    await stream.delete();
    await isGone(stream);
    await eventually(async () => expect(await streamHours()).toBeCloseTo((days + 1) * 24, 3));
    // The checkpoints go, and a new leader still adds nothing again.
    await eventually(async () => {
      clock += HOUR_MS;
      await crashes.start();
      await eventually(async () => expect(await checkpoints()).toEqual([]), 5);
    }, 30);
    await crashes.start();
    const last = await started("last");
    await endDriver(last, (clock += HOUR_MS));
    await last.reaches("COMPLETED");
  });

  const expected = { ...hours, stream: days * 24 };
  const { code, rows, totals } = await usage("--by=schedule");
  const sum = Object.values(expected).reduce((total, each) => total + each);
  console.log({ faults: crashes.counts, expected, sum, totals });
  expect(code).toBe(0);
  expect(Object.fromEntries(rows.map((row: any) => [row.schedule, row.coreHours]))).toEqual(expected);
  expect(totals).toMatchObject([{ cost: expect.closeTo(sum * 0.045, 5), currency: "EUR" }]);
  expect((await usage("--by=day,schedule")).rows.filter(({ schedule }: any) => schedule === "stream")).toEqual(
    Array.from({ length: days }, (_, day) =>
      expect.objectContaining({ day: dayOf(Date.parse(MONTH) + day * DAY_MS), coreHours: 24, cost: 1.08 }),
    ),
  );
  expect(Math.min(...Object.values(crashes.counts))).toBeGreaterThan(3);
  await eventually(async () => expect(await client.list(SPARK_RUN, { namespace })).toHaveLength(3));
}, 900_000);

test("a quota that refuses the totals holds up no job, is reported, and loses nothing", async () => {
  const resource = `count/sparkusages.${groupPrefix}.pulumi-spark-operator.dev`;
  await kubectl("create", "quota", "none", `--hard=${resource}=0`, `--namespace=${namespace}`);
  const spec = { month: MONTH, since: "2020-01-01T00:00:00Z", totals: [], checkpoints: [] };
  const probe = { metadata: { namespace, name: "probe" }, spec };
  await eventually(() => expect(client.create(SPARK_USAGE, probe, { dryRun: "All" })).rejects.toThrow("quota"));
  await restart();
  const [kept, expiring] = [await create(), await create({ timeToLiveSeconds: 0 })];
  await runFor(kept, 2);
  await kept.reaches("COMPLETED");
  await runFor(expiring, 3);
  await eventually(async () => expect(await expiring.read()).toBeUndefined());
  await eventually(async () =>
    expect(await cluster.eventsAbout(kept.name, namespace)).toContainEqual(
      expect.objectContaining({ reason: "SparkUsageDelayed", message: expect.stringContaining("quota") }),
    ),
  );
  expect(await usage()).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`yet to add some attempts (1 in ${namespace})`),
  });

  await kubectl("delete", "quota", "none", `--namespace=${namespace}`);
  await reachesCoreHours(5);
  expect(await usage()).toMatchObject({ code: 0, totals: [{ coreHours: 5 }] });
});

test("jobs end while no call about the totals is answered, and the next leader adds them", async () => {
  const real = sandboxTransport();
  const hang = Promise.withResolvers<never>();
  await restart({}, { open: (request) => (request.path.includes("sparkusages") ? hang.promise : real.open(request)) });
  for (const hours of [1, 2]) {
    const job = await create();
    await runFor(job, hours);
    await job.reaches("COMPLETED");
  }
  hang.reject(new Error("no answer"));
  await restart();
  await reachesCoreHours(3);
});

test("when the totals are turned on, a running job counts from its start, and the command tells of a finished one", async () => {
  await restart({ usageTotals: false });
  const [finished, running] = [await create(), await create()];
  await startDriver(running, clock);
  await runFor(finished, 36);
  expect(await finished.reaches("COMPLETED")).not.toHaveProperty("endedAttempts");
  await restart();
  await endDriver(running, clock);
  await running.reaches("COMPLETED");
  await reachesCoreHours(36);
  expect(await usage("--by=day")).toMatchObject({
    code: 2,
    rows: [{ coreHours: 24 }, { coreHours: 12 }],
    warnings: [
      expect.stringContaining(`begin on ${MONTH}-02`),
      expect.stringContaining("while usageTotals was off (1 in"),
    ],
  });
});

test("a driver that outlives its application is added once, although each leader finds it again", async () => {
  // Such a driver's attempt is dated by its pod, which has the real time.
  clock = Date.now();
  await restart();
  const [seen, unseen] = [await create(), await create()];
  const hold = (finalizers: string[] | null) =>
    Promise.all(
      [seen, unseen].map(async (job) =>
        client.mergePatch(POD, (await job.driver())!.metadata, { metadata: { finalizers } }),
      ),
    );
  await startDriver(unseen, clock);
  await runFor(seen, 2);
  await seen.reaches("COMPLETED");
  await hold(["example.com/held"]);
  await operator!.stop();
  await endDriver(unseen, (clock += HOUR_MS));
  await Promise.all([seen.delete(), unseen.delete()]);
  try {
    for (let leader = 0; leader < 3; leader++) {
      await operator!.stop();
      await kubectl("delete", `${groupPrefix}-sparkrec`, "--all", `--namespace=${namespace}`);
      clock += HOUR_MS;
      await restart();
      // A record is written after its usage.
      await eventually(async () => expect(await client.list(SPARK_RUN, { namespace })).toHaveLength(2));
      await reachesCoreHours(2 + 3);
    }
    expect(await checkpoints()).toEqual([]);
  } finally {
    await hold(null);
  }
});

test("without records, a job that is deleted just before a graceful restart is added", async () => {
  await restart({ runRecords: false });
  const job = await create();
  await startDriver(job, clock);
  clock += 2 * HOUR_MS;
  await job.delete();
  await operator!.stop();
  expect(await coreHours()).toBe(2);
});

test("a Connect server counts", async () => {
  await restart();
  const server = { cores: 2, template: { spec: { schedulerName: "nobody" } } };
  const spec = { sparkVersion: "4.1.2", image: "none", executor: {}, server };
  await client.create(SPARK_CONNECT, { metadata: { namespace, name: "server" }, spec } as any);
  const job = new Job("server", namespace, groupPrefix);
  const name = (await job.reaches("SUBMITTED")).driverInfo!.podName;
  await setPodStatus(client, { metadata: { namespace, name } }, { phase: "Running", startTime: new Date(clock) });
  await job.reaches("RUNNING");
  clock += 5 * HOUR_MS;
  await client.delete(SPARK_CONNECT, job);
  await reachesCoreHours(10);
});
