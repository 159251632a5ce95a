import { POD, RESOURCE_QUOTA } from "../../../operator/api/kinds";
import { example, Job } from "../../support/applications";
import { eventually, kubectl, removeClusterObjects, sandboxClient, unique } from "../../support/cluster";
import { serveMavenPackage } from "../../support/maven";
import { otherStack } from "../../support/pulumi";
import {
  ASSIGNED_ID,
  assignUserIds,
  createStrictNamespace,
  SERVER_RESOURCES,
  STRICT_DEFAULTS,
} from "../../support/strict";

const groupPrefix = unique("strict");
const [home, namespace] = [`${groupPrefix}-operator`, `${groupPrefix}-jobs`];
const resources = { requests: { cpu: "10m", memory: "64Mi" }, limits: { cpu: "2", memory: "512Mi" } };

const LISTEN = ["sh", "-c", "trap exit TERM; httpd -f -p 15002 & wait"];
const TINY_CONNECT = {
  image: "localhost/busybox:1",
  sparkVersion: "4.1.2",
  sparkConf: { "spark.eventLog.enabled": "false", "spark.kubernetes.driver.request.cores": "1m" },
  server: {
    memory: "512m",
    template: { spec: { containers: [{ name: "spark-kubernetes-driver", command: LISTEN }] } },
  },
  executor: { instances: 1 },
};

let maven: Awaited<ReturnType<typeof serveMavenPackage>>;
let stopAssigning: () => Promise<void>;

beforeAll(async () => {
  await Promise.all([createStrictNamespace(home), createStrictNamespace(namespace)]);
  stopAssigning = await assignUserIds([home, namespace]);
  maven = await serveMavenPackage("org.example:empty:1");
});

afterAll(async () => {
  maven?.stop();
  await stopAssigning?.();
  await removeClusterObjects(groupPrefix);
  await kubectl("delete", "namespace", home, namespace, "--ignore-not-found", "--wait=false");
});

test("the whole stack, with its history server and a job, runs in restricted namespaces under an arbitrary user ID, and the job's history page opens", async () => {
  const history = {
    image: { repository: "localhost/spark", tag: "4.1.2" },
    clusterConfig: {
      ingress: { host: "localhost:14040", path: `/${groupPrefix}` },
      extraJars: { urls: [`${maven.url}/org/example/empty/1/empty-1.jar`] },
    },
    sparkHistory: {
      config: { resources: SERVER_RESOURCES, eventLog: { enabled: true, accessModes: ["ReadWriteOnce"] } },
    },
  };
  const stack = await otherStack(groupPrefix, {
    crds: { groupPrefix, keepOnDestroy: false },
    namespace: home,
    jobNamespaces: [namespace],
    common: { assignedUserIds: true },
    operator: {
      nodeImage: "localhost/node:24",
      resources,
      priorityClassName: "system-cluster-critical",
      priorityQuota: true,
    },
    applicationDefaults: { all: STRICT_DEFAULTS },
    historyServers: { past: { timeoutSeconds: 240, spec: history } },
    setupJobs: { once: { timeoutSeconds: 240, script: "id -u", resources, waitFor: { services: ["past-default"] } } },
    connectServers: { shared: { spec: TINY_CONNECT } },
  });
  await stack.up();
  expect(await kubectl("logs", "job/once", "--container=setup", `--namespace=${namespace}`)).toBe(`${ASSIGNED_ID}\n`);

  await kubectl("create", "secret", "generic", "word", "--from-literal=word=hush", `--namespace=${namespace}`);
  const { spec } = example("pi");
  spec.sparkConfFrom = { "spark.word": { name: "word", key: "word" } };
  spec.executor.deleteOnTermination = false;
  const { historyUrl, sparkApplicationId } = await (
    await Job.create(spec, { namespace, groupPrefix })
  ).reaches("COMPLETED");
  await eventually(async () => {
    const page = await fetch(historyUrl!);
    expect([page.status, await page.text()]).toEqual([200, expect.stringContaining(sparkApplicationId!)]);
  });
  await new Job("shared", namespace, groupPrefix).reaches("RUNNING");

  const client = await sandboxClient();
  const pods = (await Promise.all([home, namespace].map((each) => client.list(POD, { namespace: each })))).flat();
  expect(new Set(pods.map(({ spec }) => spec!.securityContext!.runAsUser))).toEqual(new Set([ASSIGNED_ID]));
  const containers = pods.flatMap(({ spec }) => [...(spec!.initContainers ?? []), ...spec!.containers]);
  expect(containers.map(({ name }) => name)).toEqual(
    expect.arrayContaining([
      "operator",
      "wait",
      "download-event-log-jars",
      "join-secret-conf",
      "spark-kubernetes-executor",
    ]),
  );
  const permit = await client.get(RESOURCE_QUOTA, { namespace: home, name: `${groupPrefix}-spark-operator` });
  expect(permit!.status!.used).toEqual({ pods: "1" });
}, 900_000);
