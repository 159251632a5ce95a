import { POD } from "../../../operator/api/kinds";
import type { Transport } from "../../../operator/kube/transport";
import { Job, parkedSpec, tinySpec } from "../../support/applications";
import { createNamespace, eventsAbout, eventually, kubectl, sandboxClient, unique } from "../../support/cluster";
import { crashAfter, isWrite, losingEvents } from "../../support/faults";
import { sandboxTransport, startOperator } from "../../support/local-operator";

const namespace = unique("crash");
const config = { jobNamespaces: [namespace] };
beforeAll(() => createNamespace(namespace));
afterAll(() => kubectl("delete", "namespace", namespace, "--wait=false"));

/** The writes of a submission: the ConfigMap, the pod, its Service, the UI Service, the status. */
const crashAfterWrite = (count: number) => crashAfter(config, () => --count === 0);

async function afterRestart<Value>(check: () => Promise<Value>, changes = {}, transport?: Transport) {
  const operator = startOperator({ ...config, ...changes }, transport);
  return check().finally(operator.stop);
}

test("a driver that came and went while the operator was down is not made again", async () => {
  const job = await Job.create(parkedSpec(), { namespace });
  await crashAfterWrite(3);
  await (await sandboxClient()).delete(POD, (await job.driver())!.metadata);

  const status = await afterRestart(() => job.reaches("FAILED"));
  expect(status.applicationState!.errorMessage).toBe("driver pod not found");
  expect(await job.driver()).toBeUndefined();
});

test("an edit between a crash and the restart is not lost", async () => {
  const job = await Job.create(parkedSpec(), { namespace });
  await crashAfterWrite(3);
  await job.edit({ arguments: ["edited"] });

  await afterRestart(() => job.reaches("SUBMITTED"));
  expect((await job.driver())!.spec!.containers[0].args).toContain("edited");
  await eventually(async () => expect(await job.objects()).toHaveLength(4));
});

test("with no webhook in the way, a bad application fails alone and says why", async () => {
  const bad = await Job.create(parkedSpec({ driver: { memory: "lots" } }), { namespace });
  const good = await Job.create(parkedSpec(), { namespace });
  const [status] = await afterRestart(() => Promise.all([bad.reaches("FAILED"), good.reaches("SUBMITTED")]));
  expect(status.applicationState!.errorMessage).toContain('spec.driver.memory: "lots" is not a memory size');
});

test("so does one with a misshapen pod, or that needs the webhook, or a quota that is full; a restart is clean", async () => {
  const resources = { requests: { requests: { cpu: "1" } } };
  const cases: [object, string][] = [
    [
      { executor: { template: { spec: { containers: [{ name: "a", resources }] } } } },
      "resources.requests.requests is not a quantity",
    ],
    [
      { executor: { affinity: { nodeAfinity: {} } } },
      'spec.executor gives a pod that Kubernetes refuses: strict decoding error: unknown field "spec.affinity.nodeAfinity"',
    ],
    [{ executor: { memoryLimit: "9g" } }, "spec.executor.memoryLimit reaches executors only through the pod webhook"],
    [{ driver: { gpu: { name: "example.com/gpu", quantity: 1 } } }, "exceeded quota: no-gpu"],
  ];
  await kubectl("create", "quota", "no-gpu", `--namespace=${namespace}`, "--hard=requests.example.com/gpu=0");
  await eventually(async () => expect(await kubectl("get", "quota", `--namespace=${namespace}`)).toContain("0/0"));
  const bad = await Promise.all(cases.map(([spec]) => Job.create(parkedSpec(spec), { namespace })));
  const good = await Job.create(parkedSpec({ executor: {}, dynamicAllocation: { enabled: true, minExecutors: 0 } }), {
    namespace,
  });
  const statuses = await afterRestart(
    () => Promise.all([...bad.map((job) => job.reaches("FAILED")), good.reaches("SUBMITTED")]),
    { webhook: { enabled: false } },
  );
  for (const [index, [, message]] of cases.entries())
    expect(statuses[index].applicationState!.errorMessage).toContain(message);
  expect((await good.properties())["spark.executor.instances"]).toBeUndefined();

  const real = sandboxTransport();
  const writes: string[] = [];
  const noting: Transport = {
    open: (request) => (isWrite(request) && writes.push(JSON.stringify(request)), real.open(request)),
  };
  const last = await Job.create(parkedSpec(), { namespace, name: "zz-last" });
  await afterRestart(() => last.reaches("SUBMITTED"), {}, noting);
  expect(writes.filter((write) => !write.includes("zz-last"))).toEqual([]);
});

test("an edit while the operator is down causes one rerun, and a bad one costs the run nothing", async () => {
  const job = await Job.create(parkedSpec(), { namespace });
  await afterRestart(() => job.reaches("SUBMITTED"));
  await job.edit({ arguments: ["edited"] });
  const { submissionID, submissionAttempts } = await afterRestart(() => job.reaches("SUBMITTED"));
  expect([submissionAttempts, (await job.driver())!.spec!.containers[0].args!.at(-1)]).toEqual([1, "edited"]);

  await job.edit({ driver: { memory: "lots" } });
  expect(await afterRestart(() => job.reaches("SUBMITTED"))).toMatchObject({ submissionID });
  expect((await eventsAbout(job.name, namespace)).map(({ reason }) => reason)).toContain(
    "SparkApplicationSpecUpdateFailed",
  );
});

describe("in a namespace with no other job", () => {
  async function alone() {
    const jobNamespaces = [await createNamespace(unique("crash"))];
    return {
      namespace: jobNamespaces[0],
      config: { jobNamespaces },
      remove: () => kubectl("delete", "namespace", jobNamespaces[0], "--wait=false"),
    };
  }

  test.concurrent.each([
    ["its creation", ({ type, object }: any) => type === "ADDED" && object.kind === "SparkApplication"],
    ["its driver's end", ({ object }: any) => JSON.stringify(object.status ?? {}).includes("exitCode")],
  ])("a job completes although the operator's watch loses %s", async (_, isLost) => {
    const { namespace, config, remove } = await alone();
    const operator = startOperator({ ...config, operator: { resyncSeconds: 10 } }, losingEvents(isLost));
    await (await Job.create(parkedSpec({ suspend: true }), { namespace })).reaches("SUSPENDED");
    const job = await Job.create(tinySpec("true"), { namespace });
    expect(await job.reaches("COMPLETED").finally(operator.stop)).toMatchObject({ executionAttempts: 1 });
    await remove();
  });

  test.concurrent("a driver that exits 0 and is deleted before any reconcile sees it gives COMPLETED", async () => {
    const { namespace, config, remove } = await alone();
    const untilDeleted = ({ type, object }: any) => type === "MODIFIED" && object.kind === "Pod";
    const operator = startOperator(config, losingEvents(untilDeleted));
    const job = await Job.create(tinySpec("true"), { namespace });
    await eventually(async () => expect((await job.driver())!.status!.phase).toBe("Succeeded"));
    await job.reaches("SUBMITTED");
    await (await sandboxClient()).delete(POD, (await job.driver())!.metadata);
    await job.reaches("COMPLETED").finally(operator.stop);
    await remove();
  });
});
