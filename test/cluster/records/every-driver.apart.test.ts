// Every driver gets one record with its own result, however little the application's status knew of it.
import { POD } from "../../../operator/api/kinds";
import { SPARK_APPLICATION } from "../../../operator/api/spark-application/kind";
import { SPARK_RUN } from "../../../operator/api/spark-run/kind";
import { apiError } from "../../../operator/kube/api-error";
import type { Transport } from "../../../operator/kube/transport";
import { FOR_EVER, Job, parkedSpec, tinySpec } from "../../support/applications";
import * as cluster from "../../support/cluster";
import { losingEvents } from "../../support/faults";
import { sandboxTransport, startOperator } from "../../support/local-operator";
import { exited, setPodStatus } from "../../support/parked-pods";
import { recordsOf } from "../../support/runs";

const { eventually, kubectl, sandboxClient, unique } = cluster;
const groupPrefix = unique("trial-drivers");
const cleanUps: (() => Promise<unknown>)[] = [];
beforeAll(() => cluster.installCrds(groupPrefix));
afterAll(async () => {
  for (const cleanUp of cleanUps.toReversed()) await cleanUp();
  await cluster.removeClusterObjects(groupPrefix);
});

/** A namespace with an operator of its own. */
async function place(transport?: Transport) {
  const namespace = await cluster.createNamespace(unique("drivers"));
  cleanUps.push(() => kubectl("delete", "namespace", namespace, "--wait=false"));
  await cluster.createSparkAccounts([namespace]);
  const start = (through?: Transport) => {
    const operator = startOperator({ jobNamespaces: [namespace], crds: { groupPrefix } }, through);
    cleanUps.push(operator.stop);
    return operator;
  };
  const create = (spec: object = parkedSpec(), name?: string) => Job.create(spec, { namespace, groupPrefix, name });
  return { namespace, create, start, operator: start(transport), client: await sandboxClient(groupPrefix) };
}

const outcomesOf = async (job: Job, count: number) =>
  (await recordsOf(job, count)).map(({ spec }) => [spec.result, spec.cause].join(" ").trim()).sort();

describe("a driver succeeds while status writes are denied", () => {
  async function unreportedSuccess() {
    const real = sandboxTransport();
    let isDenied = true;
    const denial = apiError({ code: 500, reason: "InternalError", message: "denied" });
    const { create, client } = await place({
      open: (request) => (isDenied && request.path.endsWith("/status") ? Promise.reject(denial) : real.open(request)),
    });
    const job = await create();
    const driver = await eventually(async () => (await job.driver()) ?? Promise.reject(new Error("no driver")));
    await setPodStatus(client, driver, exited(0));
    return { job, driver, allow: () => (isDenied = false) };
  }

  test.concurrent("a suspension and a resume do not run it again", async () => {
    const { job, driver, allow } = await unreportedSuccess();
    await job.edit({ suspend: true });
    allow();
    await job.reaches("COMPLETED");
    await job.edit({ suspend: false });
    expect(await job.reaches("COMPLETED")).toMatchObject({ executionAttempts: 1 });
    expect([(await job.driver())!.metadata.uid, await outcomesOf(job, 1)]).toEqual([
      driver.metadata.uid,
      ["COMPLETED"],
    ]);
  });

  test.concurrent("an edit runs after it has got its record", async () => {
    const { job, allow } = await unreportedSuccess();
    await job.edit({ arguments: ["edited"] });
    allow();
    await job.reaches("SUBMITTED");
    expect((await job.driver())!.spec!.containers[0].args).toContain("edited");
    expect(await outcomesOf(job, 1)).toEqual(["COMPLETED"]);
  });

  test.concurrent("a deletion leaves its record", async () => {
    const { job } = await unreportedSuccess();
    await job.delete();
    expect(await outcomesOf(job, 1)).toEqual(["COMPLETED"]);
  });
});

const isAboutApplication = ({ object }: any) => object.kind.endsWith("SparkApplication");

test.concurrent("a deletion or a replacement that the watch misses gives one record", async () => {
  let isBroken = false;
  const { create } = await place(losingEvents((event) => isBroken && isAboutApplication(event)));
  const jobs = await Promise.all([create(), create()]);
  await Promise.all(jobs.map((job) => job.reaches("SUBMITTED")));
  isBroken = true;
  await Promise.all(jobs.map((job) => job.delete()));
  await create(parkedSpec({ suspend: true }), jobs[1].name);
  for (const job of jobs) expect(await outcomesOf(job, 1)).toEqual(["STOPPED Deleted"]);
});

test.concurrent("an operator that is stopped first records the deletions that it has not even heard of", async () => {
  let isBroken = false;
  const { create, operator, client, namespace } = await place(losingEvents(() => isBroken));
  const jobs = await Promise.all(Array.from({ length: 30 }, () => create()));
  for (const job of jobs) await job.reaches("SUBMITTED");
  isBroken = true;
  await Promise.all(jobs.map((job) => job.delete()));
  await operator.stop();
  expect(await client.list(SPARK_RUN, { namespace })).toHaveLength(30);
});

test.concurrent("the next operator records a driver that is still stopping after its job's deletion", async () => {
  const { create, operator, start } = await place();
  const job = await create(tinySpec(`trap '' TERM; ${FOR_EVER}`, { driver: { terminationGracePeriodSeconds: 200 } }));
  const { submissionID } = await job.reaches("RUNNING");
  await operator.stop();
  await job.delete();
  start();
  expect((await recordsOf(job, 1))[0].spec).toMatchObject({ submissionID, result: "STOPPED", cause: "Deleted" });
  await kubectl("delete", POD.plural, `${job.name}-driver`, `--namespace=${job.namespace}`, "--force");
});

test.concurrent("a driver whose application's status is overwritten is stopped, and gets its record", async () => {
  const { create, client } = await place();
  const job = await create();
  const { submissionID, ...status } = await job.reaches("SUBMITTED");
  const earlier = { ...status, submissionID: "earlier", applicationState: { state: "COMPLETED" } };
  await eventually(async () => client.replaceStatus(SPARK_APPLICATION, await job.read(), earlier));
  expect((await recordsOf(job, 1))[0].spec).toMatchObject({ submissionID, result: "STOPPED" });
  expect(await job.driver()).toBeUndefined();
});
