// Installs of other shapes than the default one.
import { readFileSync, writeFileSync } from "node:fs";
import { NAMESPACE } from "../../../operator/api/kinds";
import { SPARK_APPLICATION } from "../../../operator/api/spark-application/kind";
import { tinySpec } from "../../support/applications";
import { cli } from "../../support/cli";
import { createNamespace, eventually, installCrds, kubectl, run, sandboxClient, unique } from "../../support/cluster";
import { writeFiles } from "../../support/files";
import { kubeconfigFor } from "../../support/identities";
import { freshClone, RELEASE_2 } from "../../support/projects";
import { stackFile } from "../../support/pulumi";
import { useBreakableInstall } from "../../support/status";
import { LIMIT_MS, useInstalls } from "../../support/upgrade-steps";

test("with no install, that is the one fault", async () => {
  const { code, stdout } = await cli(["status", "--output=json", `--group-prefix=${unique("trial-none")}`]);
  expect({ code, ...JSON.parse(stdout) }).toMatchObject({ code: 2, checks: [{ reason: "NotInstalled" }] });
});

test("with credentials that the cluster refuses, it cannot tell", async () => {
  const namespace = await createNamespace(unique("trial-gone"));
  const kubeconfig = readFileSync(await kubeconfigFor("default", namespace), "utf8");
  await kubectl("delete", "namespace", namespace, "--wait=false");
  const KUBECONFIG = `${writeFiles({ config: kubeconfig.replace(/token:[^]*?\n(?=\S|$)/, "token: stale\n") })}/config`;
  expect(await cli(["status"], { KUBECONFIG })).toEqual({ code: 1, stdout: "", stderr: "Cannot tell: Unauthorized\n" });
});

describe("a confined shard with a selector and two replicas", () => {
  const label = { status: unique("selected") };
  const install = useBreakableInstall(
    ({ prefix, jobs }) => ({
      crds: { groupPrefix: prefix, manage: false, s3: false },
      jobNamespaces: { names: [jobs], selector: { matchLabels: label } },
      operator: { nodeImage: "localhost/node:24", shard: "b", replicas: 2 },
      portal: undefined,
      historyServers: undefined,
      previewIdentity: {},
    }),
    ({ prefix }) => installCrds(prefix),
  );
  const { prefix, home, jobs, name } = install;
  const selected = `${prefix}-selected`;
  const previewer = async () => ({ KUBECONFIG: await kubeconfigFor(`${name}-shard-b-preview`, home) });

  afterAll(() => kubectl("delete", "namespaces", `--selector=status=${label.status}`, "--wait=false"));

  test("is found, and the preview identity checks the namespaces that the selector matches", async () => {
    await createNamespace(selected, label);
    await install.recovers();
    const env = await previewer();
    await eventually(async () => {
      const { code, checks } = await install.status([`--operator-namespace=${home}`], env);
      expect({ code, namespaces: checks.filter(({ topic }) => topic === "namespace") }).toMatchObject({
        code: 0,
        namespaces: [jobs, selected].map((subject) => ({ result: "ok", subject })),
      });
    });
  });

  test("refuses a namespace that it does not serve", async () =>
    expect(await install.status(["--namespace=default"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("is not a job namespace"),
    }));

  test("passes the workflows' script, which writes the job's summary", async () => {
    const copy = await freshClone();
    const config = { namespace: home, jobNamespaces: [jobs], crds: { groupPrefix: prefix }, historyServers: undefined };
    writeFileSync(`${copy}/Pulumi.trial.yaml`, readFileSync(stackFile(config)));
    const env = { ...(await previewer()), GITHUB_STEP_SUMMARY: `${copy}/summary.md` };
    const script = (...stacks: string[]) =>
      run("env", [`--chdir=${copy}`, ".github/scripts/status", ...stacks], { env });
    expect(await script("trial")).toMatchObject({ code: 0 });
    expect(readFileSync(env.GITHUB_STEP_SUMMARY, "utf8")).toMatch(/^### Status of trial\n```\n[^]*\nHealthy.*\n```\n$/);
    expect(await script("absent", "trial")).toMatchObject({ code: 1 });
  });

  test("reports a webhook that its failure policy would hide", async () => {
    await install.trustAnotherCa(`${name}-shard-b`);
    await install.reports("WebhookUnreachable", /cannot call the operator's webhook: .*x509/);
    await eventually(async () => expect(await install.metrics()).toContain('spark_operator_fault{reason="Webhook'));
  });

  test("does not mind that a selected namespace is being deleted", async () => {
    await (await sandboxClient()).delete(NAMESPACE, { name: selected });
    expect((await install.status()).faults.filter(({ topic }) => topic === "namespace")).toEqual([]);
  });

  test("admits a job while it is scaled to zero, and run says that no operator runs", async () => {
    await install.inHome("scale", "deployment", name, "--replicas=0");
    await install.reports("NoLeader", /no replica leads/);
    const program = "test/support/failures/programs/exit_code.py";
    expect(await install.command(["run", program, "--image=none", "--detach", `--namespace=${jobs}`])).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("Waiting for an operator: none runs"),
    });
  });

  test("finds the one stuck job among 3,000 in 100 namespaces", async () => {
    const client = await sandboxClient(prefix);
    const create = (namespace: string, index: number) =>
      client.create(SPARK_APPLICATION, {
        metadata: { namespace, name: `job-${index}` },
        spec: tinySpec("true"),
      } as any);
    let last: any;
    for (let index = 0; index < 100; index++) {
      const namespace = await createNamespace(`${prefix}-${index}`, label);
      [last] = await Promise.all(Array.from({ length: 30 }, (_, each) => create(namespace, each)));
    }
    await client.replaceStatus(SPARK_APPLICATION, last, { applicationState: { state: "RUNNING" }, lostNode: "spot" });
    const started = Date.now();
    const { checks, faults } = await install.status();
    console.log(`status took ${Date.now() - started} ms`);
    expect(checks.filter(({ topic }) => topic === "application").length).toBeGreaterThan(100);
    expect(faults.filter(({ reason }) => reason === "DriverNodeLost")).toMatchObject([
      { subject: `${prefix}-99/job-0` },
    ]);
  });
});

const newInstall = useInstalls();

test(
  "an install of version 0.2.0 is healthy, also to its own preview identity, until it is broken",
  async () => {
    const install = newInstall();
    const { name, home, namespace } = install;
    install.config.portal = { url: `localhost:14040/${name}/portal`, login: "none" };
    await install.deploy(RELEASE_2.checkout);
    const status = (env = {}) => cli(["status", `--group-prefix=${name}`], env);
    expect(await status()).toMatchObject({ code: 0, stdout: expect.stringContaining("\nHealthy: ") });
    expect(await status({ KUBECONFIG: await kubeconfigFor(`${name}-spark-operator-preview`, home) })).toMatchObject({
      code: 0,
    });
    await kubectl("delete", "rolebinding", `${name}-spark-operator`, `--namespace=${namespace}`);
    expect(await status()).toMatchObject({ code: 2, stdout: expect.stringContaining("the operator lacks rights") });
  },
  LIMIT_MS,
);
