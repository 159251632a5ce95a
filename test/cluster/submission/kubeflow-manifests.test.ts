// Manifests that Kubeflow's operator runs, as people and their tools apply them. The operator here has no webhook.
import { Job, parkedSpec } from "../../support/applications";
import { createNamespace, eventsAbout, eventually, installCrds, kubectl, unique } from "../../support/cluster";
import { startOperator } from "../../support/local-operator";

const [groupPrefix, namespace] = ["trial-manifests", unique("manifests")];
const create = (spec: object, labels = {}) => Job.create(spec, { namespace, groupPrefix, labels });
const inNamespace = (...args: string[]) => kubectl(...args, `--namespace=${namespace}`);
let operator: ReturnType<typeof startOperator>;

beforeAll(async () => {
  await Promise.all([installCrds(groupPrefix), createNamespace(namespace)]);
  operator = startOperator({ crds: { groupPrefix }, jobNamespaces: [namespace] });
});

afterAll(async () => {
  await operator.stop();
  await kubectl("delete", "namespace", namespace, "--wait=false");
  await kubectl("delete", "priorityclass", namespace, "--ignore-not-found");
});

const waitsFor = (job: Job, text: string) =>
  eventually(async () => {
    const message = expect.stringContaining(text);
    const { status } = await job.read();
    expect(status).toEqual({ conditions: [expect.objectContaining({ reason: "Waiting", message })] });
    expect(await eventsAbout(job.name, namespace)).toEqual([
      expect.objectContaining({ reason: "SparkApplicationWaiting", message }),
    ]);
  });

test.concurrent.each([
  ["ConfigMap", { sparkConfigMap: "late" }, ["configmap", "late"]],
  ["service account", { driver: { serviceAccount: "late" } }, ["serviceaccount", "late"]],
  ["priority class", { driver: { priorityClassName: namespace } }, ["priorityclass", namespace]],
])("a job that is applied before its %s says so, and then runs once", async (_, spec, object) => {
  const job = await create(parkedSpec(spec));
  await waitsFor(job, object[1]);
  await inNamespace("create", ...object);
  expect(await job.reaches("SUBMITTED")).toMatchObject({ submissionAttempts: 1, executionAttempts: 1 });
});

test.concurrent("a waiting job can be corrected", async () => {
  const job = await create(parkedSpec({ driver: { serviceAccount: "misspelt" } }));
  await waitsFor(job, "misspelt");
  await job.edit({ driver: { serviceAccount: "default" } });
  expect(await job.reaches("SUBMITTED")).toMatchObject({ executionAttempts: 1 });
  expect((await job.driver())!.spec!.serviceAccountName).toBe("default");
});

test.concurrent("a job whose ConfigMap never comes fails at its deadline", async () => {
  const job = await create(parkedSpec({ sparkConfigMap: "never", startDeadlineSeconds: 2 }));
  expect((await job.reaches("FAILED")).applicationState!.errorMessage).toBe(
    'spec.sparkConfigMap: "never" does not exist: create it (waited 2 s)',
  );
});

test.concurrent("an executor's init container may mount a scratch volume that Spark adds", async () => {
  const volumeMounts = [{ name: "spark-local-dir-1", mountPath: "/scratch" }];
  const executor = { volumeMounts, initContainers: [{ name: "prepare", image: "localhost/busybox:1", volumeMounts }] };
  const volumes = [{ name: "spark-local-dir-1", emptyDir: {} }];
  await (await create(parkedSpec({ executor, volumes }))).reaches("SUBMITTED");
});

test.concurrent("a mount of an unknown volume is skipped, with a warning", async () => {
  const role = { volumeMounts: [{ name: "gone", mountPath: "/data" }] };
  const job = await create(parkedSpec({ driver: role, executor: role }));
  await job.reaches("SUBMITTED");
  expect(JSON.stringify((await job.driver())!.spec)).not.toContain("gone");
  await eventually(async () =>
    expect((await eventsAbout(job.name, namespace)).map(({ message }) => message)).toContainEqual(
      expect.stringContaining('spec.executor.volumeMounts[0].name: "gone" is skipped'),
    ),
  );
});

test.concurrent("a job survives the zero values that Kueue writes when it queues and evicts it", async () => {
  const zeroValues = { type: "", sparkVersion: "", suspend: true };
  const job = await create(parkedSpec({ ...zeroValues, sparkConf: { "spark.executor.instances": "3" } }));
  await job.reaches("SUSPENDED");
  await job.edit({ executor: { instances: 0 } });
  await job.edit({ suspend: false });
  await job.reaches("SUBMITTED");
  expect(await job.properties()).toMatchObject({ "spark.executor.instances": "3" });
});
