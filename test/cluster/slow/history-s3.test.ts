import { example, Job } from "../../support/applications";
import { listedApplications } from "../../support/browser";
import { eventually, kubectl, succeeded, unique } from "../../support/cluster";
import { destroy, exportState, pulumi, stackFile, up } from "../../support/pulumi";
import { serveS3aJars, startS3 } from "../../support/s3";

const namespace = unique("logged");
const url = "http://localhost:14040/from-s3";

let s3: Awaited<ReturnType<typeof startS3>>;
let jars: Awaited<ReturnType<typeof serveS3aJars>>;
let file: string;
let id: string;

const listsTheJob = () => eventually(async () => expect(await listedApplications(url)).toEqual([id]));

function expectNoKeys(text: string) {
  for (const key of [s3.accessKey, s3.secretKey]) {
    const forms = [key, btoa(key)];
    expect(text.split("\n").filter((line) => forms.some((form) => line.includes(form)))).toEqual([]);
  }
}

beforeAll(async () => {
  s3 = await startS3("logs");
  jars = await serveS3aJars();
  const spec = {
    image: { repository: "localhost/spark", tag: "4.1.2" },
    clusterConfig: {
      ingress: { host: "localhost:14040", path: new URL(url).pathname },
      s3Bucket: { inline: { bucket: "logs", endpoints: s3.endpoints, pathStyle: true } },
      extraJars: jars.extraJars,
    },
    sparkHistory: { config: { eventLog: { enabled: true, mountMode: "s3", namespaces: [namespace] } } },
  };
  file = stackFile({ jobNamespaces: ["default", namespace], historyServers: { s3: { timeoutSeconds: 240, spec } } });
  for (const key of ["accessKey", "secretKey"] as const) {
    const path = `spark-operator:historyServers.s3.spec.clusterConfig.s3Bucket.inline.${key}`;
    succeeded(await pulumi(["config", "set", "--secret", "--path", path, s3[key]], file));
  }
});

afterAll(async () => {
  jars?.stop();
  await s3?.stop();
  await up();
  await kubectl("delete", "namespace", namespace, "--ignore-not-found", "--wait=false");
});

test("the preview shows the server, and not its keys", async () => {
  const { output } = succeeded(await pulumi(["preview", "--diff"], file));
  expect(output).toContain("SparkHistoryServer: (create)");
  expectNoKeys(output);
});

test("from an empty bucket, a job of another namespace with no logging settings is listed", async () => {
  expectNoKeys((await up(file)).output);
  const { spec } = example("pi");
  // Keeps the executor's log for the next test.
  spec.executor.deleteOnTermination = false;
  const job = await Job.create(spec, { namespace });
  id = (await job.reaches("COMPLETED")).sparkApplicationId!;
  await listsTheJob();
}, 600_000);

test("the keys are in no object but Secrets, in no pod's log, and not in the state or the event log", async () => {
  const kinds = (await kubectl("api-resources", "--verbs=list", "--output=name")).trim().split("\n");
  const others = kinds.filter((kind) => kind !== "secrets").join(",");
  expectNoKeys(await kubectl("get", others, "--all-namespaces", "--output=json"));

  const pods = [];
  for (const each of ["spark-operator", "default", namespace]) {
    const { items } = JSON.parse(await kubectl("get", "pods", `--namespace=${each}`, "--output=json"));
    // Other tests may have left pods in the default namespace.
    pods.push(...items.filter(({ metadata }: any) => each !== "default" || metadata.name.startsWith("s3-")));
  }
  for (const { metadata } of pods) {
    expectNoKeys(await kubectl("logs", metadata.name, `--namespace=${metadata.namespace}`, "--all-containers"));
  }
  expect(pods.map(({ spec }) => spec.containers[0].name)).toEqual(
    expect.arrayContaining(["spark-history", "spark-kubernetes-driver", "spark-kubernetes-executor"]),
  );

  expectNoKeys(await exportState());
  const environment = await (await fetch(`${url}/api/v1/applications/${id}/environment`)).text();
  expect(environment).toContain("s3a://logs/");
  expectNoKeys(environment);
});

test("the job is still listed after a restart", async () => {
  const pods = (await kubectl("get", "pods", "--output=name")).split("\n");
  await kubectl("delete", ...pods.filter((name) => name.startsWith("pod/s3-default-")));
  await listsTheJob();
});

test("the job is still listed after `destroy` and `up`", async () => {
  await destroy(file);
  await eventually(async () => expect(await kubectl("get", "pods", "--output=name")).not.toContain("pod/s3-"));
  await up(file);
  await listsTheJob();
}, 600_000);
