import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { Job, tinySpec } from "../../support/applications";
import { eventually, kubectl, run, succeeded, unique } from "../../support/cluster";

const dag = unique("airflow");
const home = mkdtempSync(join(process.env.SANDBOX_RUN_DIR!, "airflow-"));
const selector = `--selector=dag=${dag}`;

let outcomes: Record<string, string>;
let log: string;

/** The shell removes the quotes, so that Airflow's log can hold that word only as the driver's output. */
const driver = (name: string, exitCode: number, seconds = 0) =>
  tinySpec(`sleep ${seconds}; echo output-of-"${name}"; exit ${exitCode}`);

function operator(name: string, spec: object, options = {}) {
  const metadata = { name: `${dag}-${name}`, namespace: "default", labels: { dag } };
  const manifest = { apiVersion: "sparkoperator.k8s.io/v1beta2", kind: "SparkApplication", metadata, spec };
  return { operator: { application_file: stringify(manifest), ...options } };
}

async function sensor(spec: object) {
  const { name, namespace } = await Job.create(spec, { labels: { dag } });
  return { sensor: { application_name: name, namespace, attach_log: true, poke_interval: 1, timeout: 200 } };
}

beforeAll(async () => {
  const tasks = {
    succeeds: operator("succeeds", driver("succeeds", 0, 12)),
    // Airflow looks every 10 s. So it finds the first of these ended, and follows the second one's pod.
    "fails-at-once": operator("fails-at-once", driver("fails-at-once", 3)),
    "fails-later": operator("fails-later", driver("fails-later", 3, 12)),
    sensesSuccess: await sensor(driver("sensed-success", 0)),
    sensesFailure: await sensor(driver("sensed-failure", 3)),
  };
  const env = {
    AIRFLOW_HOME: home,
    AIRFLOW_CONN_KUBERNETES_DEFAULT: JSON.stringify({
      conn_type: "kubernetes",
      extra: { kube_config_path: process.env.KUBECONFIG },
    }),
  };
  const script = join(__dirname, "airflow-tasks.py");
  const result = succeeded(
    await run(process.env.AIRFLOW_PYTHON!, [script, dag], { input: JSON.stringify(tasks), env }),
  );
  outcomes = JSON.parse(result.stdout.trim().split("\n").at(-1)!);
  log = result.output;
});

afterAll(async () => {
  rmSync(home, { recursive: true });
  await kubectl("delete", "sparkapp", selector, "--wait=false");
});

test("SparkKubernetesOperator runs a job to success, shows its log, and deletes it", async () => {
  expect(outcomes.succeeds).toBe("success");
  expect(log).toContain("output-of-succeeds");
  await eventually(async () =>
    expect(await kubectl("get", "sparkapp,pods", "--output=name")).not.toContain(`${dag}-succeeds`),
  );
});

test.each(["fails-at-once", "fails-later"])(
  "SparkKubernetesOperator reports the exit code and log of the job %s",
  (name) => {
    expect(outcomes[name]).toMatch(/^AirflowException: (Spark Job Failed|Pod \S+ returned a failure).*code\W+3\b/s);
    expect(log).toContain(`output-of-${name}`);
  },
);

test("SparkKubernetesSensor succeeds with a job, and shows its log", () => {
  expect(outcomes.sensesSuccess).toBe("success");
  expect(log).toContain("output-of-sensed-success");
});

test("SparkKubernetesSensor fails with a job, and shows its log", () => {
  expect(outcomes.sensesFailure).toBe("AirflowException: Spark application failed with state: FAILED");
  expect(log).toContain("output-of-sensed-failure");
});
