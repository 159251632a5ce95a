import { POD } from "../../operator/api/kinds";
import type { ApiRequest } from "../../operator/kubernetes/transport";
import { Job, parkedSpec } from "../support/applications";
import { createNamespace, eventually, kubectl, sandboxClient, unique } from "../support/cluster";
import { sandboxTransport, startOperator } from "../support/local-operator";

const namespace = unique("crash");
const config = { jobNamespaces: [namespace] };
beforeAll(() => createNamespace(namespace));
afterAll(() => kubectl("delete", "namespace", namespace, "--wait=false"));

const isWrite = ({ method, path }: ApiRequest) => method !== "GET" && !path.endsWith("/events");

/** Runs an operator whose nth write lands and is never answered, and which then dies. */
async function crashAfterWrite(count: number) {
  const real = sandboxTransport();
  const crash = Promise.withResolvers<void>();
  let writes = 0;
  const operator = startOperator(config, {
    async open(request) {
      if (writes >= count) throw new Error("dead");
      const isLast = isWrite(request) && ++writes === count;
      const response = await real.open(request);
      if (!isLast) return response;
      response.resume();
      crash.resolve();
      throw new Error("dead");
    },
  });
  await crash.promise;
  await operator.stop();
}

async function afterRestart<Value>(check: () => Promise<Value>) {
  const operator = startOperator(config);
  return check().finally(operator.stop);
}

// The writes of a submission: the ConfigMap, the pod, its Service, the UI Service, the status.
test.each([1, 2, 3, 4, 5])("after a crash at write %i, the same attempt goes on with one driver", async (count) => {
  const job = await Job.create(parkedSpec(), { namespace });
  await crashAfterWrite(count);
  const earlier = await job.driver();
  expect(earlier !== undefined).toBe(count >= 2);

  const status = await afterRestart(() => job.reaches("SUBMITTED"));
  expect(status).toMatchObject({ submissionAttempts: 1, executionAttempts: 1 });
  expect(await job.objects()).toHaveLength(4);
  if (earlier) expect((await job.driver())!.metadata.uid).toBe(earlier.metadata.uid);
  await job.delete();
});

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
