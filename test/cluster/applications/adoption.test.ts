import { KubeConfig } from "@kubernetes/client-node";
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { surveyKubeflow } from "../../../components/preflight/kubeflow/survey";
import { CONFIG_MAP, DEPLOYMENT, SERVICE_ACCOUNT } from "../../../operator/api/kinds";
import { SCHEDULED_APPLICATION } from "../../../operator/api/scheduled-application/kind";
import { parseSpec } from "../../../operator/api/spark-application/parse";
import { connect } from "../../../operator/kube/connect";
import type { ApiRequest, Transport } from "../../../operator/kube/transport";
import { Job, parkedSpec } from "../../support/applications";
import { createNamespace, eventually, kubectl, sandboxClient, unique } from "../../support/cluster";
import { settingsFor } from "../../support/config";
import { kubeconfigFor } from "../../support/identities";
import { controllerDeployment, HELM_LABELS, plant, reread, setStatus } from "../../support/kubeflow";
import { sandboxTransport, startOperator } from "../../support/local-operator";

const [namespace, theirs] = [unique("adopted"), unique("kubeflow")];
const LONG_AGO = "2020-01-01T00:00:00Z";
const apiVersion = "sparkoperator.k8s.io/v1beta2";
let operator: { stop(): Promise<void> };

interface Leftover {
  /** Null for no status at all. */
  state?: string | null;
  status?: object;
  spec?: object;
  /** Null for no driver. */
  driver?: { phase?: string; isRecorded?: boolean; isOwned?: boolean } | null;
  proxyBase?: string;
  namespace?: string;
}

/** An application as Kubeflow leaves it: the driver owns its ConfigMap, and no child has our labels. */
function objectsOf(name: string, { state = "RUNNING", status, spec, driver = {}, proxyBase }: Leftover) {
  const [uid, podUid, id] = [randomUUID(), randomUUID(), randomUUID()];
  const path = proxyBase ?? `/${name}`;
  const labels = { "sparkoperator.k8s.io/app-name": name, "sparkoperator.k8s.io/submission-id": id };
  const ownerReferences = [{ apiVersion, kind: "SparkApplication", name, uid, controller: true }];
  const child = (kind: string, suffix: string, body: object, metadata = {}) => ({
    apiVersion: kind === "Ingress" ? "networking.k8s.io/v1" : "v1",
    kind,
    metadata: { name: `${name}-${suffix}`, labels, ownerReferences, ...metadata },
    ...body,
  });
  const application = {
    apiVersion,
    kind: "SparkApplication",
    metadata: { name, uid },
    spec: parkedSpec({ sparkUIOptions: { serviceType: "NodePort" }, ...spec }),
    status: state && {
      applicationState: { state },
      submissionID: driver?.isRecorded === false ? randomUUID() : id,
      submissionAttempts: 1,
      executionAttempts: 1,
      lastSubmissionAttemptTime: LONG_AGO,
      terminationTime: null,
      driverInfo: {
        podName: `${name}-driver`,
        webUIIngressName: `${name}-ui-ingress`,
        webUIIngressAddress: `http://adopted.test${path}`,
      },
      ...status,
    },
  };
  const metrics = child("ConfigMap", "prom-conf", {}, { labels: {} });
  if (!driver) return [application, metrics];
  const podSpec = {
    schedulerName: "nobody",
    containers: [{ name: "spark-kubernetes-driver", image: "a" }],
    volumes: [{ name: "spark-conf-volume-driver", configMap: { name: `${name}-conf-map` } }],
  };
  const podMetadata = {
    uid: podUid,
    ownerReferences: driver.isOwned === false ? [] : ownerReferences,
    labels: {
      ...labels,
      "sparkoperator.k8s.io/launched-by-spark-operator": "true",
      "spark-role": "driver",
      "spark-app-selector": `spark-${name}`,
    },
  };
  const ofPod = {
    labels: {},
    ownerReferences: [{ apiVersion: "v1", kind: "Pod", name: `${name}-driver`, uid: podUid }],
  };
  const backend = { service: { name: `${name}-ui-svc`, port: { number: 4040 } } };
  const paths = [{ path: `${path}(/|$)(.*)`, pathType: "ImplementationSpecific", backend }];
  return [
    application,
    child("Pod", "driver", { spec: podSpec, status: { phase: driver.phase ?? "Running" } }, podMetadata),
    // With serviceLabels, it has none of the usual ones.
    child("Service", "ui-svc", { spec: { type: "NodePort", ports: [{ name: "ui", port: 4040 }] } }, { labels: {} }),
    child("Ingress", "ui-ingress", { spec: { rules: [{ host: "adopted.test", http: { paths } }] } }),
    child("ConfigMap", "conf-map", { data: { "spark.properties": `spark.ui.proxyBase=${path}\n` } }, ofPod),
    metrics,
  ];
}

const retried = { restartPolicy: { type: "OnFailure", onFailureRetries: 1, onSubmissionFailureRetries: 1 } };
const monitoring = {
  exposeDriverMetrics: true,
  exposeExecutorMetrics: false,
  prometheus: { jmxExporterJar: "/a.jar" },
};
const ended = { terminationTime: LONG_AGO };
const LEFTOVERS: Record<string, Leftover> = {
  running: {},
  moved: { proxyBase: "/old/moved" },
  edited: {},
  invalid: { spec: { executor: { memory: "lots" } } },
  unowned: { driver: { isOwned: false } },
  unrecorded: { state: null },
  "unrecorded-end": { state: null, driver: { phase: "Succeeded" } },
  "unrecorded-rerun": { state: "PENDING_RERUN", driver: { isRecorded: false } },
  failing: { state: "FAILING", status: ended, spec: { ...retried, monitoring }, driver: { phase: "Failed" } },
  spent: { state: "FAILING", status: { ...ended, executionAttempts: 2 }, spec: retried, driver: { phase: "Failed" } },
  "pending-rerun": { state: "PENDING_RERUN", spec: retried, driver: { phase: "Failed" } },
  refused: { state: "SUBMISSION_FAILED", status: { executionAttempts: undefined }, spec: retried, driver: null },
  completed: { state: "COMPLETED", status: ended, driver: null },
  expired: { state: "COMPLETED", status: ended, spec: { timeToLiveSeconds: 60 }, driver: null },
  elsewhere: { namespace: theirs },
};
const planted: Record<string, any[]> = {};
const job = (name: string) => new Job(name, namespace);

beforeAll(async () => {
  await Promise.all([createNamespace(namespace, { adopted: namespace }), createNamespace(theirs)]);
  await Promise.all(
    Object.entries(LEFTOVERS).map(async ([name, leftover]) => {
      planted[name] = await plant(objectsOf(name, leftover), leftover.namespace ?? namespace);
    }),
  );
  operator = startOperator({ jobNamespaces: [namespace], ui: { urlFormat: "adopted.test/{{$appName}}" } });
});

afterAll(async () => {
  await operator.stop();
  await kubectl("delete", "namespace", namespace, theirs, "--wait=false");
});

const keepsDriver = async (name: string) =>
  expect((await job(name).driver())!.metadata.uid).toBe(planted[name]![1].metadata.uid);
const attempts = (name: string, state: string, counts: object) =>
  eventually(async () => expect(await job(name).reaches(state)).toMatchObject(counts));

test("a running job keeps its driver, addresses and URL, and is followed to its end", async () => {
  const [, driver, service, ingress] = planted.running!;
  expect(await job("running").reaches("RUNNING")).toMatchObject({
    executionAttempts: 1,
    sparkApplicationId: "spark-running",
    driverInfo: { webUIAddress: `${service.spec.clusterIP}:4040`, webUIIngressAddress: "http://adopted.test/running" },
    conditions: expect.arrayContaining([expect.objectContaining({ type: "Exposed", status: "True" })]),
  });
  for (const { metadata, spec, ...type } of [service, ingress]) {
    const labels = { "sparkoperator.k8s.io/created-by-spark-operator": "true" };
    expect(await reread({ ...type, metadata })).toMatchObject({ metadata: { uid: metadata.uid, labels }, spec });
  }
  await setStatus(driver, { phase: "Succeeded" });
  await job("running").reaches("COMPLETED");
  await keepsDriver("running");
});

test("a UI stays under the path that its driver was started with", async () => {
  const { driverInfo } = await job("moved").reaches("RUNNING");
  expect(driverInfo!.webUIIngressAddress).toBe("http://adopted.test/old/moved");
  expect((await reread(planted.moved![3]))!.spec).toEqual(planted.moved![3].spec);
});

test("storing our defaults reruns nothing, and a real edit reruns once", async () => {
  const edited = job("edited");
  const { specHash } = await edited.reaches("RUNNING");
  await edited.edit(parseSpec((await edited.read()).spec));
  expect(await edited.reaches("RUNNING")).toMatchObject({ specHash, observedGeneration: 2 });
  await keepsDriver("edited");

  await edited.edit({ arguments: ["new"] });
  expect(await edited.reaches("SUBMITTED")).toMatchObject({ executionAttempts: 1 });
  expect((await edited.driver())!.spec!.containers[0]!.args).toContain("new");
});

test("a job whose spec we would refuse runs on", async () => {
  await job("invalid").reaches("RUNNING");
  await keepsDriver("invalid");
});

test("a driver with no owner gets one, so that it goes with its application", async () => {
  await job("unowned").reaches("RUNNING");
  const { uid } = planted.unowned![0].metadata;
  expect((await job("unowned").driver())!.metadata.ownerReferences).toMatchObject([{ uid }]);
});

test.each([
  ["unrecorded", "RUNNING", 1],
  ["unrecorded-end", "COMPLETED", 1],
  ["unrecorded-rerun", "RUNNING", 2],
])("a driver that Kubeflow had no time to record is the run: %s", async (name, state, executionAttempts) => {
  await attempts(name, state, { executionAttempts, sparkApplicationId: `spark-${name}` });
  await keepsDriver(name);
});

test("retries go on from Kubeflow's counts, past what its last run left", async () => {
  await attempts("failing", "SUBMITTED", { executionAttempts: 2 });
  await attempts("pending-rerun", "SUBMITTED", { executionAttempts: 2 });
  await attempts("refused", "SUBMITTED", { submissionAttempts: 2, executionAttempts: 1 });
  await attempts("spent", "FAILED", { executionAttempts: 2 });
  await keepsDriver("spent");
});

test("a finished job stays finished, and its time to live counts from its end", async () => {
  await attempts("completed", "COMPLETED", { executionAttempts: 1, ...ended });
  expect(await job("completed").driver()).toBeUndefined();
  await eventually(async () => expect(await job("expired").read()).toBeUndefined());
});

test("an operator that watches every namespace leaves Kubeflow's jobs alone in those that are not its own", async () => {
  await operator.stop();
  const before = await reread(planted.elsewhere![0]);
  // It would follow the runs of other test files too, were it not kept to these two namespaces.
  const transport = onlyIn([namespace, theirs]);
  const jobNamespaces = { selector: { matchLabels: { adopted: namespace } } };
  operator = startOperator({ jobNamespaces }, transport);
  await (await Job.create(parkedSpec(), { namespace })).reaches("SUBMITTED");
  expect(await reread(before)).toEqual(before);
});

/** Refuses writes to any other namespace. */
function onlyIn(namespaces: string[]): Transport {
  const real = sandboxTransport();
  const isAllowed = ({ method, path }: ApiRequest) =>
    method === "GET" || namespaces.some((each) => path.includes(`/namespaces/${each}/`));
  return {
    open: (request) => (isAllowed(request) ? real.open(request) : Promise.reject(new Error("not this test's"))),
  };
}

describe("the guard", () => {
  const settings = settingsFor({ jobNamespaces: [namespace] });

  test("finds a controller until it is narrowed to other namespaces, and warns of Helm's account", async () => {
    const client = await sandboxClient();
    await client.apply(SERVICE_ACCOUNT, {
      metadata: { name: "spark-operator-spark", namespace, labels: HELM_LABELS } as any,
    });
    await client.apply(DEPLOYMENT, controllerDeployment(theirs, [`--namespaces=${theirs},${namespace}`]));
    expect(await surveyKubeflow(client, settings)).toEqual({
      problems: [expect.stringContaining(`${theirs}/spark-operator-controller) covers the job namespace ${namespace}`)],
      warnings: [expect.stringContaining(`would delete ServiceAccount ${namespace}/spark-operator-spark`)],
    });
    await client.apply(DEPLOYMENT, controllerDeployment(theirs, [`--namespaces=${theirs}`]));
    expect((await surveyKubeflow(client, settings)).problems).toEqual([]);
  });

  test("names the jobs and the image whose spark-defaults.conf starts or stops applying", async () => {
    const client = await sandboxClient();
    const files = { defaults: { "spark-defaults.conf": "spark.a 1" }, logging: { "log4j2.properties": "" } };
    for (const [name, data] of Object.entries(files)) {
      await client.create(CONFIG_MAP, { metadata: { namespace: theirs, name }, data } as any);
      await Job.create(parkedSpec({ sparkConfigMap: name }), { namespace: theirs, name });
    }
    const spec = { schedule: "0 0 29 2 *", template: parkedSpec({ sparkConfigMap: "defaults" }) };
    await client.create(SCHEDULED_APPLICATION, { metadata: { namespace: theirs, name: "rare" }, spec } as any);
    const controller = controllerDeployment(theirs, [`--namespaces=${theirs}`]);
    controller.spec.template.spec.containers[0].image = "localhost/our-operator:1";
    await client.apply(DEPLOYMENT, controller);

    const takingOver = settingsFor({ jobNamespaces: [theirs] });
    expect((await surveyKubeflow(client, takingOver)).warnings).toEqual([
      expect.stringContaining(`ScheduledSparkApplication ${theirs}/rare, SparkApplication ${theirs}/defaults has a`),
      expect.stringMatching(/runs the image localhost\/our-operator:1\. .* stops applying/),
    ]);

    const inTheirs = `--namespace=${theirs}`;
    await kubectl("create", "role", "lister", inTheirs, "--verb=list", "--resource=sparkapplications");
    await kubectl("create", "rolebinding", "lister", inTheirs, "--role=lister", `--serviceaccount=${theirs}:default`);
    const lister = await connect({ kubeconfig: readFileSync(await kubeconfigFor("default", theirs), "utf8") });
    await eventually(async () =>
      expect((await surveyKubeflow(lister, { ...takingOver, namespace: theirs })).warnings).toContainEqual(
        expect.stringContaining(`${theirs}/defaults, SparkApplication ${theirs}/logging could have`),
      ),
    );
  });

  test("only warns an identity that may not look", async () => {
    const config = new KubeConfig();
    config.loadFromDefault();
    const token = (await kubectl("create", "token", "default", `--namespace=${namespace}`)).trim();
    config.loadFromClusterAndUser(config.getCurrentCluster()!, { name: "team", token });
    expect(await surveyKubeflow(await connect({ kubeconfig: config.exportConfig() }), settings)).toEqual({
      problems: [],
      warnings: [expect.stringContaining("may not list deployments, mutatingwebhookconfigurations")],
    });
  });
});
