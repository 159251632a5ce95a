// Two stacks that serve the same CRDs in different namespaces. The first also declares one entry of each kind that the
// stack `local` lacks, and brings its own certificate.
import { JOB, MUTATING_WEBHOOKS } from "../../../operator/api/kinds";
import { SPARK_APPLICATION } from "../../../operator/api/spark-application/kind";
import { SPARK_CONNECT } from "../../../operator/api/spark-connect/kind";
import { example, Job, tinySpec } from "../../support/applications";
import { putCertificate } from "../../support/certificates";
import { createNamespace, eventually, kubectl, run, sandboxClient, succeeded, unique } from "../../support/cluster";
import { otherStack, pulumi } from "../../support/pulumi";

const groupPrefix = unique("trial");
const [firstHome, secondHome, firstJobs, secondJobs] = ["a", "b", "a-jobs", "b-jobs"].map(
  (end) => `${groupPrefix}-${end}`,
);
const install = `${groupPrefix}-spark-operator`;
const connectSpec = { ...example("connect").spec, server: { template: { spec: { schedulerName: "nobody" } } } };

let first: Awaited<ReturnType<typeof otherStack>>;
let second: typeof first;
let ca: string;

const completedJobIn = async (namespace: string) => {
  const job = await Job.create(tinySpec("true"), { namespace, groupPrefix });
  await job.reaches("COMPLETED");
  return job;
};

beforeAll(async () => {
  await createNamespace(firstHome);
  ca = await putCertificate({ namespace: firstHome, name: "own" }, `${install}-webhook.${firstHome}.svc`);
  first = await otherStack(firstHome, {
    namespace: firstHome,
    jobNamespaces: [firstJobs],
    crds: { groupPrefix, keepOnDestroy: false },
    webhook: { certificate: { secretName: "own" } },
    connectServers: { shared: { spec: connectSpec } },
    setupJobs: { greet: { image: "localhost/busybox:1", script: "echo hello" } },
  });
  second = await otherStack(secondHome, {
    namespace: secondHome,
    jobNamespaces: [secondJobs],
    crds: { groupPrefix, manage: false },
    operator: { nodeImage: "localhost/node:24", shard: "b" },
  });
  await first.up();
});

afterAll(async () => {
  await first.destroy();
  await kubectl("delete", "namespace", firstHome, firstJobs, secondJobs, "--ignore-not-found", "--wait=false");
});

test("a stack registers the user's certificate, runs its set-up Job and starts its Connect server", async () => {
  const client = await sandboxClient(groupPrefix);
  const { webhooks } = (await client.get(MUTATING_WEBHOOKS, { name: install }))!;
  expect(atob(webhooks![0].clientConfig.caBundle!)).toBe(ca);
  expect((await client.get(JOB, { namespace: firstJobs, name: "greet" }))!.status!.succeeded).toBe(1);

  const outputs = succeeded(await run("pulumi", ["stack", "output", "--json", `--stack=${first.name}`])).stdout;
  await eventually(async () => {
    const { status } = (await client.get(SPARK_CONNECT, { namespace: firstJobs, name: "shared" }))!;
    expect(status).toMatchObject({ state: "NotReady", url: JSON.parse(outputs).connectServers.shared });
    await kubectl("get", "pod/shared-server", "service/shared-server", `--namespace=${firstJobs}`);
  });
  succeeded(await pulumi(["preview", "--expect-no-changes", `--stack=${first.name}`], first.fileWith()));
});

test("a shard is refused a namespace that another serves", async () => {
  const { code, output } = await second.tryUp({ jobNamespaces: [secondJobs, firstJobs] });
  expect(code).not.toBe(0);
  expect(output).toContain(`the operator in ${firstHome} serves the job namespace ${firstJobs} already`);
  expect((await run("kubectl", ["get", "namespace", secondHome])).output).toContain("NotFound");
});

test("each shard admits and runs the jobs of its own namespace alone", async () => {
  await second.up();
  const jobs = await Promise.all([firstJobs, secondJobs].map(completedJobIn));
  for (const [index, home] of [firstHome, secondHome].entries()) {
    const log = await kubectl("logs", `--namespace=${home}`, `deployment/${install}`);
    expect(jobs.filter(({ name }) => log.includes(name))).toEqual([jobs[index]]);
    const bad = { metadata: { namespace: jobs[index].namespace, name: "bad" }, spec: tinySpec("", { mode: "client" }) };
    await expect((await sandboxClient(groupPrefix)).create(SPARK_APPLICATION, bad)).rejects.toThrow("spec.mode");
  }
});

test("destroying a shard leaves the other working", async () => {
  await second.destroy();
  const registered = await kubectl("get", "mutatingwebhookconfigurations", "--output=name");
  expect(registered.split("\n").filter((name) => name.includes(install))).toEqual([
    expect.stringMatching(`/${install}$`),
  ]);
  await completedJobIn(firstJobs);
});
