import { rmSync } from "node:fs";
import { POD } from "../../../operator/api/kinds";
import { example, FOR_EVER, Job, tinySpec } from "../../support/applications";
import { createNamespace, eventually, kubectl, run, sandboxClient, succeeded, unique } from "../../support/cluster";
import { libraryProject } from "../../support/library-project";
import { destroy, pulumi, stackFile, up } from "../../support/pulumi";

afterAll(async () => {
  await up();
  await Job.deleteAll();
});

async function installedObjects() {
  const kinds = await kubectl("api-resources", "--verbs=list,delete", "--output=name");
  const selector = "--selector=app.kubernetes.io/part-of=spark-operator";
  const names = await kubectl("get", kinds.trim().split("\n").join(","), "--all-namespaces", selector, "--output=name");
  return [...new Set(names.trim().split("\n"))].sort();
}

test("a job of the stack runs once, again only when its spec changes, and `up` waits on request", async () => {
  const job = new Job("declared");
  const declare = (script: string) =>
    stackFile({
      applications: { declared: { wait: true, spec: tinySpec(script) }, endless: { spec: tinySpec(FOR_EVER) } },
    });
  await up(declare("sleep 2"));
  const first = (await job.read()).status!;
  expect(first.applicationState!.state).toBe("COMPLETED");

  succeeded(await pulumi(["up", "--yes", "--skip-preview", "--expect-no-changes"], declare("sleep 2")));
  expect((await job.read()).status).toEqual(first);

  const { code, output } = await pulumi(["up", "--yes", "--skip-preview"], declare("exit 3"));
  expect(code).not.toBe(0);
  expect(output).toContain("SparkApplication default/declared failed: driver exited with code 3");
});

test("with a selector, a namespace that matches later is warned of until then, and served with no further `up`", async () => {
  const namespace = await createNamespace(unique("late"));
  await up(
    stackFile({
      jobNamespaces: { names: ["default"], selector: { matchLabels: { spark: "yes" } } },
      webhook: { resourceQuotaEnforcement: true },
    }),
  );
  const trial = JSON.stringify({ ...example("pi"), metadata: { name: "trial", namespace } });
  const dryRun = () => run("kubectl", ["create", "--dry-run=server", "--filename=-"], { input: trial });
  expect(succeeded(await dryRun()).output).toContain(`Warning: ${namespace} is not a job namespace`);
  const job = await Job.create(tinySpec("true"), { namespace });
  await (await Job.create(tinySpec("true"))).reaches("COMPLETED");
  expect((await job.read()).status).toBeUndefined();

  await kubectl("label", "namespace", namespace, "spark=yes");
  await job.reaches("COMPLETED");
  const asSpark = `--as=system:serviceaccount:${namespace}:spark-operator-spark`;
  await eventually(() => kubectl("get", "serviceaccount/spark-operator-spark", `--namespace=${namespace}`));
  expect(await kubectl("auth", "can-i", "create", "pods", asSpark, `--namespace=${namespace}`)).toBe("yes\n");

  expect(succeeded(await dryRun()).output).not.toContain("Warning");
  await kubectl("create", "quota", "small", `--namespace=${namespace}`, "--hard=memory=1Gi");
  expect((await dryRun()).output).toContain(
    "the application needs 1792Mi of memory, but the ResourceQuota small allows 1Gi",
  );
  await kubectl("delete", "namespace", namespace);
});

test("while the webhook cannot be called, no pod lacks a field, status says why, and other pods start", async () => {
  await up();
  const client = await sandboxClient();
  const job = await Job.create(tinySpec(FOR_EVER, { executor: { memoryLimit: "9g" } }));
  await job.reaches("RUNNING");
  await kubectl("delete", "service/spark-operator-webhook", "--namespace=spark-operator");

  // The API server keeps its connection to the pod, so only a restart makes it miss the Service.
  const registration = () =>
    kubectl("get", "mutatingwebhookconfiguration/spark-operator", "--output=jsonpath={.metadata.resourceVersion}");
  const before = await registration();
  await kubectl("rollout", "restart", "deployment/spark-operator", "--namespace=spark-operator");
  await kubectl("rollout", "status", "deployment/spark-operator", "--namespace=spark-operator");
  expect(await registration()).toBe(before);

  const createPod = (labels: object) =>
    client.create(
      POD,
      {
        metadata: { namespace: "default", name: "trial", labels },
        spec: { containers: [{ name: "a", image: "a" }] },
      } as any,
      { dryRun: "All" },
    );
  const sparks = { "sparkoperator.k8s.io/launched-by-spark-operator": "true" };
  await eventually(() => expect(createPod(sparks)).rejects.toThrow("failed calling webhook"));
  await Promise.all([createPod({}), createPod({ ...sparks, "sparkoperator.k8s.io/customised": "true" })]);
  const message = async () => (await job.reaches("RUNNING")).applicationState!.errorMessage;
  await eventually(async () => expect(await message()).toContain("executors cannot be created"));

  await up();
  await eventually(async () => expect(await message()).toBeUndefined());
  await job.delete();
});

describe("from destroy to the next `up`", () => {
  let job: Job;
  let sparkApplicationId: string | undefined;

  test("destroy keeps the CRDs, job namespaces and accounts, event logs, and running jobs", async () => {
    const created = unique("jobs");
    const file = stackFile({ jobNamespaces: ["default", created] });
    await up(file);
    job = await Job.create(tinySpec(FOR_EVER));
    await job.reaches("RUNNING");
    const { uid } = (await job.driver())!.metadata;

    const pi = await Job.create(example("pi").spec);
    ({ sparkApplicationId } = await pi.reaches("COMPLETED"));

    await destroy(file);
    const history = [
      "get",
      "all,configmaps,ingresses,persistentvolumeclaims",
      "--selector=sparkoperator.k8s.io/history-server",
      "--output=name",
    ];
    await eventually(async () => expect(await kubectl(...history)).toMatch(/^persistentvolumeclaim\/main-logs-\w+\n$/));
    expect(await installedObjects()).toEqual([
      "customresourcedefinition.apiextensions.k8s.io/scheduledsparkapplications.sparkoperator.k8s.io",
      "customresourcedefinition.apiextensions.k8s.io/sparkapplications.sparkoperator.k8s.io",
      "customresourcedefinition.apiextensions.k8s.io/sparkhistoryservers.spark.zncdata.dev",
      "role.rbac.authorization.k8s.io/spark-operator-spark",
      "rolebinding.rbac.authorization.k8s.io/spark-operator-spark",
      "serviceaccount/spark-operator-spark",
    ]);
    expect((await run("kubectl", ["get", "namespace", "spark-operator"])).output).toContain("NotFound");
    await kubectl("delete", "namespace", created);
    expect(await job.driver()).toMatchObject({ metadata: { uid }, status: { phase: "Running" } });
  });

  test("another project installs from the packed library, runs a job, refreshes and destroys", async () => {
    const directory = await libraryProject();
    const there = async (...args: string[]) =>
      succeeded(await run("pulumi", [...args, `--cwd=${directory}`, "--non-interactive"])).stdout;
    await there("stack", "init", "library");
    await there("up", "--yes", "--skip-preview");

    const pi = new Job("pi", "analytics");
    const { historyUrl, uiUrl } = JSON.parse(await there("stack", "output", "--json"));
    const status = await pi.reaches("COMPLETED");
    expect(await pi.log()).toContain("Pi is roughly");
    expect(status.driverInfo!.webUIIngressAddress).toBe(uiUrl);
    await eventually(async () =>
      expect(await (await fetch(`${historyUrl}/api/v1/applications`)).text()).toContain(status.sparkApplicationId),
    );

    await there("refresh", "--yes", "--skip-preview", "--expect-no-changes");
    await there("destroy", "--yes", "--skip-preview", "--remove");
    expect(await kubectl("get", "sparkapp,deployments,ingresses", "--namespace=analytics", "--output=name")).toBe("");
    await kubectl("delete", "namespace", "analytics");
    rmSync(directory, { recursive: true });
  }, 600_000);

  test("the next `up` follows the job that ran on, and finds the event logs", async () => {
    await kubectl("exec", `${job.name}-driver`, "--", "kill", "1");
    await up();
    expect(await job.reaches("FAILED")).toMatchObject({ executionAttempts: 1 });
    await eventually(async () => {
      expect(await (await fetch("http://localhost:14040/spark-history/api/v1/applications")).text()).toContain(
        sparkApplicationId,
      );
    });
  });
});
