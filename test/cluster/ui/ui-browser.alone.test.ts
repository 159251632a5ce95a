import { SPARK_HISTORY_SERVER } from "../../../operator/api/history-server/kind";
import { ROLE, ROLE_BINDING, SERVICE_ACCOUNT } from "../../../operator/api/kinds";
import { SPARK_APPLICATION } from "../../../operator/api/spark-application/kind";
import { buildSparkAccount } from "../../../operator/core/rbac/spark-account";
import { example, Job } from "../../support/applications";
import { follow, launchBrowser, listedApplications, visitEveryTab, watchForFaults } from "../../support/browser";
import { createNamespace, eventually, installCrds, kubectl, sandboxClient, unique } from "../../support/cluster";
import { settingsFor } from "../../support/config";
import { startOperator } from "../../support/local-operator";

const namespace = unique("browser");
const groupPrefix = "trials";
const job = new Job("stream", namespace, groupPrefix);
const jobUrl = `http://localhost:14040/spark.ui/${namespace}/${job.name}`;
const serverUrl = `http://localhost:14040/past.jobs/${namespace}`;
const TABS = ["Jobs", "Stages", "Storage", "Environment", "Executors", "SQL / DataFrame", "Structured Streaming"];

const STREAM = `
import os, time
from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
query = spark.readStream.format("rate").load().writeStream.format("noop").trigger(processingTime="3 seconds").start()
while len(query.recentProgress) < 3:
    time.sleep(0.5)
print("The query is under way", flush=True)
while not os.path.exists("/tmp/stop"):
    time.sleep(0.5)
query.stop()
spark.stop()
`;

const WAYS = {
  Ingress: { ingressClassName: "nginx" },
  HTTPRoute: {
    gateway: { name: "sandbox", namespace: "kube-system" },
    // One proxy serves both ways, so this tells which of them answered.
    enforcedFilters: [
      { type: "ResponseHeaderModifier", responseHeaderModifier: { set: [{ name: "route", value: "HTTPRoute" }] } },
    ],
  },
};

const inNamespace = (...args: string[]) => kubectl(`--namespace=${namespace}`, ...args);

let operator: ReturnType<typeof startOperator> | undefined;
let browser: Awaited<ReturnType<typeof launchBrowser>>;

async function useRoutes(kind: keyof typeof WAYS) {
  await operator?.stop();
  const urlFormat = "localhost:14040/spark.ui/{{$appNamespace}}/{{$appName}}";
  operator = startOperator({ crds: { groupPrefix }, jobNamespaces: [namespace], ui: { urlFormat, ...WAYS[kind] } });
}

/** Opens the URL once the named route is of this kind alone, and the proxy has caught up with that. */
async function openThrough(kind: keyof typeof WAYS, name: string, url: string) {
  await useRoutes(kind);
  await eventually(async () => {
    const named = `--field-selector=metadata.name=${name}`;
    expect(await inNamespace("get", "ingresses,httproutes", named, "--output=jsonpath={.items[*].kind}")).toBe(kind);
    const { status, headers } = await fetch(`${url}/api/v1/version`, { method: "HEAD" });
    expect([status, headers.get("route") ?? "Ingress"]).toEqual([200, kind]);
  });
  const page = await browser.newPage();
  const faults = watchForFaults(page, url);
  await page.goto(url, { waitUntil: "networkidle" });
  return { page, faults };
}

async function createServer() {
  const spec = {
    image: { repository: "localhost/spark", tag: "4.1.2" },
    clusterConfig: { ingress: { host: "localhost:14040", path: new URL(serverUrl).pathname } },
    sparkHistory: { config: { eventLog: { enabled: true, accessModes: ["ReadWriteOnce"] } } },
  };
  await (
    await sandboxClient(groupPrefix)
  ).create(SPARK_HISTORY_SERVER, { metadata: { name: "past", namespace }, spec } as any);
}

async function createJob() {
  await inNamespace("create", "configmap", "script", `--from-literal=stream.py=${STREAM}`);
  const { spec } = example("pi");
  spec.mainApplicationFile = "local:///opt/script/stream.py";
  spec.volumes = [{ name: "script", configMap: { name: "script" } }];
  spec.driver.volumeMounts = [{ name: "script", mountPath: "/opt/script" }];
  await (
    await sandboxClient(groupPrefix)
  ).create(SPARK_APPLICATION, { metadata: { name: job.name, namespace }, spec } as any);
}

beforeAll(async () => {
  const client = await sandboxClient();
  const { serviceAccount, role, binding } = buildSparkAccount(
    await createNamespace(namespace),
    settingsFor().sparkAccount,
    settingsFor(),
  );
  await client.apply(SERVICE_ACCOUNT, serviceAccount!);
  await client.apply(ROLE, role);
  await client.apply(ROLE_BINDING, binding);
  await installCrds(groupPrefix);
  await createServer();
  await createJob();
  await useRoutes("Ingress");
  browser = await launchBrowser();
  await job.reaches("RUNNING");
  await eventually(async () => expect(await job.log()).toContain("The query is under way"), 180);
}, 600_000);

afterAll(async () => {
  await browser?.close();
  await operator?.stop();
  await kubectl("delete", "namespace", namespace, "--wait=false");
});

describe("a running job", () => {
  test.each(["Ingress", "HTTPRoute"] as const)("shows every tab on its subpath through an %s", async (kind) => {
    const { page, faults } = await openThrough(kind, "stream-ui-ingress", jobUrl);
    expect(await visitEveryTab(page)).toEqual(TABS);
    expect(faults).toEqual([]);
    expect((await job.read()).status!.driverInfo!.webUIIngressAddress).toBe(jobUrl);
    // The dot is no wildcard.
    expect((await fetch(`${jobUrl.replace("spark.ui", "spark-ui")}/jobs/`)).status).toBe(404);
    await page.close();
  });
});

describe("the history server, which began with an empty volume", () => {
  let id: string;
  const listsTheJob = () => eventually(async () => expect(await listedApplications(serverUrl)).toEqual([id]));

  beforeAll(async () => {
    await inNamespace("exec", `${job.name}-driver`, "--", "touch", "/tmp/stop");
    id = (await job.reaches("COMPLETED")).sparkApplicationId!;
  });

  /** The URL that showed the live UI. */
  const leadsToHistory = (kind: string) =>
    eventually(async () => {
      const routes = ["get", "ingresses,httproutes", "--field-selector=metadata.name=stream-ui-ingress"];
      expect(await inNamespace(...routes, "--output=jsonpath={.items[*].kind}")).toBe(kind);
      const response = await fetch(jobUrl);
      expect([response.status, response.url]).toEqual([200, `${serverUrl}/history/${id}/jobs/`]);
      expect((await job.read()).status!.historyUrl).toBe(response.url);
    });

  test("lists the job, which has no logging settings", listsTheJob);

  test.each(["HTTPRoute", "Ingress"] as const)("shows every tab of it on a subpath through an %s", async (kind) => {
    const { page, faults } = await openThrough(kind, "past-default", serverUrl);
    await leadsToHistory(kind);
    await follow(page, `a:text-is('${id}')`);
    expect(await visitEveryTab(page)).toEqual(TABS);
    expect(faults).toEqual([]);
    await page.close();
  });

  test("still lists it after its pod is deleted", async () => {
    const deleted = await inNamespace("delete", "pods", "--selector=!spark-role", "--output=name");
    expect(deleted).toMatch(/^pod\/past-default-\S+\n$/);
    await listsTheJob();
  });
});
