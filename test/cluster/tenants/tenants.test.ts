import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { SPARK_HISTORY_SERVER } from "../../../operator/api/history-server/kind";
import { webhookPath } from "../../../operator/api/install/served-kinds";
import { INGRESS, POD, ROLE, SECRET } from "../../../operator/api/kinds";
import { SPARK_APPLICATION } from "../../../operator/api/spark-application/kind";
import { submissionIdOf } from "../../../operator/api/submission-id";
import { hasCredentialName, publicSpec } from "../../../operator/core/history/credentials";
import type { KubeClient } from "../../../operator/kube/client";
import { connect } from "../../../operator/kube/connect";
import type { ApiRequest, Transport } from "../../../operator/kube/transport";
import { review } from "../../../operator/webhook/admission";
import { admissionHandlers } from "../../../operator/webhook/handlers";
import { Job, parkedSpec } from "../../support/applications";
import { createNamespace, eventually, kubectl, sandboxClient, unique } from "../../support/cluster";
import { settingsFor } from "../../support/config";
import { serverReaches, tinyServer } from "../../support/history";
import { kubeconfigFor } from "../../support/identities";
import { sandboxTransport, startOperator } from "../../support/local-operator";

const NGINX = "nginx.ingress.kubernetes.io";
const [etl, finance, reports, idle] = ["etl", "finance", "reports", "idle"].map(unique);
const domain = `${unique("tenants")}.test`;
const shared = `spark.${domain}`;
const urlFormat = `${shared}/ui/{{$appNamespace}}/{{$appName}}`;

let admin: KubeClient;
/** A user who may manage only our kinds, and only in `etl`. */
let tenant: KubeClient;

beforeAll(async () => {
  admin = await sandboxClient();
  await Promise.all([etl, finance, reports, idle].map((name) => createNamespace(name)));
  const rules = [
    {
      apiGroups: ["sparkoperator.k8s.io", "spark.zncdata.dev"],
      resources: ["sparkapplications", "sparkhistoryservers"],
      verbs: ["*"],
    },
  ];
  await admin.apply(ROLE, { metadata: { namespace: etl, name: "tenant" }, rules } as any);
  await kubectl("create", "serviceaccount", "tenant", `--namespace=${etl}`);
  await kubectl(
    "create",
    "rolebinding",
    "tenant",
    `--namespace=${etl}`,
    "--role=tenant",
    `--serviceaccount=${etl}:tenant`,
  );
  tenant = await connect({ context: "sandbox", kubeconfig: readFileSync(await kubeconfigFor("tenant", etl), "utf8") });
  await eventually(() => tenant.list(SPARK_APPLICATION, { namespace: etl }));
});

afterAll(() => kubectl("delete", "namespace", etl, finance, reports, idle, "--wait=false"));

function operateWith(config: object, transport?: Transport) {
  let operator: ReturnType<typeof startOperator>;
  beforeAll(() => void (operator = startOperator({ jobNamespaces: [etl, finance, reports], ...config }, transport)));
  afterAll(() => operator.stop());
}

const extra = (ingressURLFormat: string, ingressAnnotations?: object) => ({
  driverIngressOptions: [{ servicePort: 8083, servicePortName: "rest", ingressURLFormat, ingressAnnotations }],
});

async function submit(spec: object, name = unique("job")) {
  await tenant.create(SPARK_APPLICATION, { metadata: { namespace: etl, name }, spec: parkedSpec(spec) } as any);
  return new Job(name, etl);
}

async function exposure(job: Job) {
  return (await job.reaches("SUBMITTED", 30)).conditions!.find(({ type }) => type === "Exposed")!;
}

const routeOf = (name: string) => admin.get(INGRESS, { namespace: etl, name });

async function expectRefused(job: Job, message: string) {
  await eventually(async () => {
    expect(await exposure(job)).toMatchObject({ status: "False", message: expect.stringContaining(message) });
    expect(await routeOf(`${job.name}-ing-8083`)).toBeUndefined();
  }, 30);
}

const stoppedServer = (clusterConfig: object, sparkHistory = {}) =>
  tinyServer({
    clusterOperation: { stopped: true },
    clusterConfig,
    sparkHistory: { config: { eventLog: { dir: "gs://b/logs" } }, ...sparkHistory },
  });

async function declare(spec: object, name = unique("server")) {
  const ref = { namespace: etl, name };
  await tenant.apply(SPARK_HISTORY_SERVER, { metadata: ref, spec } as any);
  return ref;
}

test("the tenant cannot read Secrets or another namespace, or create a route", async () => {
  await expect(tenant.list(SPARK_APPLICATION, { namespace: finance })).rejects.toThrow("forbidden");
  await expect(tenant.list(SECRET, { namespace: etl })).rejects.toThrow("forbidden");
  await expect(tenant.create(INGRESS, { metadata: { namespace: etl, name: "own" } })).rejects.toThrow("forbidden");
});

describe("URLs", () => {
  operateWith({ ui: { urlFormat } });
  beforeAll(async () => {
    const job = await Job.create(parkedSpec(extra(`api.${domain}/v1/books`)), { namespace: finance, name: "books" });
    expect((await exposure(job)).status).toBe("True");
  });

  test.each([
    ["without a host, below another job's UI", `/ui/${finance}/books/api`, "ui.urlFormat gives to jobs"],
    ["without a host, below another route", "/v1/books/all", `belongs to the route ${finance}/books-ing-8083`],
    ["that is the bare shared host", shared, "other namespaces' jobs"],
    ["above every namespace", `${shared}/UI`, "other namespaces' jobs"],
    ["above a namespace that has no job yet", `${shared}/ui/${reports}`, "other namespaces' jobs"],
    ["above another namespace's route", `api.${domain}/v1`, `is above the route ${finance}/books-ing-8083`],
  ])("a job runs without a URL %s", async (_, url, message) => expectRefused(await submit(extra(url)), message));

  test.each([
    ["below its own UI", `${urlFormat}/api`],
    ["beside another namespace's route", `api.${domain}/v1/bookshop`],
    ["without a host that overlaps nothing", "/{{$appName}}"],
  ])("a job gets a URL %s", async (_, url) => expect((await exposure(await submit(extra(url)))).status).toBe("True"));

  test("a job can move its route below the route's old URL", async () => {
    const job = await submit(extra(`moved.${domain}`));
    await exposure(job);
    await job.edit(extra(`moved.${domain}/v2`));
    expect((await exposure(job)).status).toBe("True");
  });

  test("a history server cannot take the bare shared host", async () => {
    const ref = await declare(stoppedServer({ ingress: { host: shared } }));
    expect((await serverReaches(ref, "InvalidSpec", 30)).message).toContain("other namespaces' jobs");
  });

  test("a history server's new role group takes over the URL of the one that it replaces", async () => {
    const clusterConfig = { ingress: { host: shared, path: "/etl-history" } };
    const ref = await declare(stoppedServer(clusterConfig));
    await serverReaches(ref, "Stopped", 30);
    await declare(stoppedServer(clusterConfig, { roleGroups: { main: { replicas: 1 } } }), ref.name);
    expect((await serverReaches(ref, "Stopped", 30)).urls).toEqual([
      { name: "main", url: `http://${shared}/etl-history` },
    ]);
    expect(await routeOf(`${ref.name}-main`)).toBeDefined();
    expect(await routeOf(`${ref.name}-default`)).toBeUndefined();
  });
});

describe("with a namespace selector", () => {
  const jobNamespaces = { names: [etl], selector: { matchLabels: { "kubernetes.io/metadata.name": reports } } };
  // An operator with a selector follows every running job that it sees, so other tests' jobs are hidden from it.
  const real = sandboxTransport();
  const open = (request: ApiRequest) =>
    real.open(
      request.method === "GET" && request.path.endsWith("/v1beta2/sparkapplications")
        ? { ...request, query: { ...request.query, fieldSelector: `metadata.namespace=${etl}` } }
        : request,
    );
  operateWith({ jobNamespaces, ui: { urlFormat } }, { open });

  test("a job may take the path above its own namespace, but not above another", async () => {
    await expectRefused(await submit(extra(`${shared}/ui/${reports}`)), "other namespaces' jobs");
    expect((await exposure(await submit(extra(`${shared}/ui/${etl}`)))).status).toBe("True");
  });
});

describe("with a format that lacks the namespace", () => {
  operateWith({ ui: { urlFormat: `flat.${domain}/{{$appName}}` } });

  test("a job gets nothing below the UI of another namespace's job with the same name", async () => {
    await exposure(await Job.create(parkedSpec(), { namespace: finance, name: "same" }));
    await expectRefused(await submit(extra(`flat.${domain}/same/api`), "same"), "ui.urlFormat gives to jobs");
  });
});

describe("once the stack enforces authentication and limits hosts", () => {
  const errorPages = { [`${NGINX}/custom-http-errors`]: "401,403", [`${NGINX}/default-backend`]: "own" };
  const enforcedAnnotations = { [`${NGINX}/auth-url`]: `https://sso.${domain}` };
  let earlierJob: Job;
  let earlierServer: { namespace: string; name: string };

  beforeAll(async () => {
    const operator = startOperator({ jobNamespaces: [etl] });
    try {
      earlierJob = await submit(extra(`job.${domain}`, errorPages));
      earlierServer = await declare(stoppedServer({ ingress: { host: `server.${domain}`, annotations: errorPages } }));
      expect((await exposure(earlierJob)).status).toBe("True");
      await serverReaches(earlierServer, "Stopped", 30);
    } finally {
      await operator.stop();
    }
  });
  operateWith({ ui: { urlFormat, enforcedAnnotations, allowedHosts: [`*.${domain}`] } });

  test("routes with their own error pages are deleted", async () => {
    await expectRefused(earlierJob, "ui.allowedAnnotations");
    expect((await serverReaches(earlierServer, "InvalidSpec", 30)).message).toContain("ui.allowedAnnotations");
    expect(await routeOf(`${earlierServer.name}-default`)).toBeUndefined();
  });

  test("another host is refused", async () => {
    await expectRefused(await submit(extra("sso.elsewhere.test")), "ui.allowedHosts");
    const ref = await declare(stoppedServer({ ingress: { host: "sso.elsewhere.test" } }));
    expect((await serverReaches(ref, "InvalidSpec", 30)).message).toContain("ui.allowedHosts");
  });

  test("an allowed host with a tuning annotation is served with the authentication", async () => {
    const tuning = { [`${NGINX}/proxy-read-timeout`]: "600" };
    const job = await submit(extra(`tuned.${domain}`, tuning));
    await exposure(job);
    expect((await routeOf(`${job.name}-ing-8083`))!.metadata.annotations).toMatchObject({
      ...tuning,
      ...enforcedAnnotations,
    });
  });
});

describe("where the stack's server collects another namespace's logs", () => {
  const collecting = (namespaces: string[], { jar = "stack", bucket = "logs" } = {}) =>
    stoppedServer(
      {
        extraJars: { urls: [`https://jars.test/${jar}.jar`] },
        s3Bucket: { inline: { bucket, accessKey: "id", secretKey: "key" } },
      },
      { config: { eventLog: { enabled: true, mountMode: "s3", namespaces } } },
    );
  operateWith({ historyServers: { main: { namespace: etl, spec: collecting([reports]) } } });

  test("that server may, as the stack stores it", async () => {
    const server = { groupPrefix: undefined, metadata: { namespace: etl, name: "main" }, spec: collecting([reports]) };
    await serverReaches(await declare(publicSpec(server, hasCredentialName), "main"), "Stopped", 30);
  });

  test.each([
    [
      "that server with another namespace",
      "main",
      collecting([finance]),
      `collecting from ${finance} needs this server`,
    ],
    ["that server with other jars", "main", collecting([reports], { jar: "own" }), "as the stack declares them"],
    ["that server with another bucket", "main", collecting([reports], { bucket: "own" }), "as the stack declares them"],
    ["another server in its namespace", "own", collecting([reports]), `collecting from ${reports} needs this server`],
  ])("%s may not", async (_, name, spec, message) =>
    expect((await serverReaches(await declare(spec, name), "NamespaceConflict", 30)).message).toContain(message),
  );

  test("the other namespace's jobs get nothing from those servers", async () => {
    const job = await Job.create(parkedSpec({ sparkConf: { "spark.eventLog.enabled": "true" } }), {
      namespace: reports,
    });
    await job.reaches("SUBMITTED", 30);
    expect(JSON.stringify([await job.driver(), await job.properties()])).not.toMatch(/jars\.test|s3a:/);
  });
});

describe("the pod webhook", () => {
  const spec = parkedSpec({ executor: { env: [{ name: "PRIVATE", value: "1" }] } });

  /** Returns the webhook's response to a review that names an application, with the patch decoded. */
  async function answer(name: string, id?: string) {
    const labels = {
      "sparkoperator.k8s.io/app-name": name,
      "sparkoperator.k8s.io/submission-id": id,
      "spark-role": "executor",
    };
    const object = { metadata: { labels }, spec: { containers: [{ name: "spark-kubernetes-executor" }] } };
    const handler = admissionHandlers(settingsFor(), admin)[webhookPath("default", POD)];
    const { response }: any = await review({ uid: "1", namespace: idle, object } as any, handler);
    return { ...response, patch: Buffer.from(response.patch ?? "", "base64").toString() };
  }

  test("answers the same whether or not the application exists, unless the pod has its submission ID", async () => {
    const guesses = () => Promise.all([undefined, "", "guess"].map((id) => answer("private", id)));
    const whileAbsent = await guesses();
    await Job.create(spec, { namespace: idle, name: "private" });
    expect(await guesses()).toEqual(whileAbsent);
    expect(whileAbsent).toMatchObject(Array(3).fill({ allowed: false, patch: "" }));
  });

  test("patches the pods of a run that the status does not record yet, and of Kubeflow's run, but of no earlier run", async () => {
    const job = await Job.create(spec, { namespace: idle });
    const { uid } = (await job.read()).metadata;
    expect((await answer(job.name, submissionIdOf(uid, 1))).patch).toContain("PRIVATE");

    const submissionID = randomUUID();
    await admin.replaceStatus(SPARK_APPLICATION, await job.read(), {
      applicationState: { state: "RUNNING" },
      submissionID,
      submissionAttempts: 2,
    });
    expect((await answer(job.name, submissionID)).patch).toContain("PRIVATE");
    expect((await answer(job.name, submissionIdOf(uid, 3))).patch).toContain("PRIVATE");
    expect((await answer(job.name, submissionIdOf(uid, 1))).allowed).toBe(false);
  });
});
