import { HTTP_ROUTE, INGRESS } from "../../../operator/api/kinds";
import { Job, parkedSpec, tinySpec } from "../../support/applications";
import { createNamespace, eventsAbout, eventually, kubectl, sandboxClient, unique } from "../../support/cluster";
import { startOperator } from "../../support/local-operator";

const NGINX = "nginx.ingress.kubernetes.io";
const SERVE = "mkdir -p /tmp/www; echo served > /tmp/www/page; httpd -f -p 4040 -h /tmp/www & wait";

const ingress = async (job: Job, suffix = "ui-ingress"): Promise<any> =>
  (await sandboxClient()).get(INGRESS, { namespace: job.namespace, name: `${job.name}-${suffix}` });
const exposure = async (job: Job) => (await job.read()).status!.conditions!.find(({ type }) => type === "Exposed")!;
const answers = (url: string) =>
  eventually(async () => expect(await (await fetch(`${url}/page`)).text()).toBe("served\n"));
const extra = (ingressURLFormat: string) => ({
  driverIngressOptions: [{ servicePort: 8083, servicePortName: "rest", ingressURLFormat }],
});

afterAll(Job.deleteAll);

describe("with the installed operator", () => {
  test.concurrent("a job is served at the URL in its status, and a deleted route comes back", async () => {
    const job = await Job.create(tinySpec(SERVE));
    const { driverInfo } = await job.reaches("RUNNING");
    expect(driverInfo).toMatchObject({
      webUIIngressName: `${job.name}-ui-ingress`,
      webUIIngressAddress: `http://localhost:14040/ui/default/${job.name}`,
    });
    expect(await job.properties()).toMatchObject({
      "spark.ui.proxyBase": `/ui/default/${job.name}`,
      "spark.ui.proxyRedirectUri": "/",
    });
    await answers(driverInfo!.webUIIngressAddress!);

    await kubectl("delete", `ingress/${job.name}-ui-ingress`, `service/${job.name}-ui-svc`);
    await eventually(async () => expect(await ingress(job)).toBeDefined());
    await answers(driverInfo!.webUIIngressAddress!);
  });

  test.concurrent("edits to the UI options take effect on the present run", async () => {
    const job = await Job.create(parkedSpec(extra("api.example/{{$appName}}")));
    const { submissionID } = await job.reaches("SUBMITTED");
    expect((await ingress(job, "ing-8083")).spec.rules[0]).toMatchObject({
      host: "api.example",
      http: { paths: [{ backend: { service: { name: `${job.name}-driver-8083`, port: { number: 8083 } } } }] },
    });

    const ingressTLS = [{ hosts: ["localhost"], secretName: "tls" }];
    await job.edit({
      driverIngressOptions: null,
      sparkUIOptions: { servicePort: 80, ingressAnnotations: { a: "b" }, ingressTLS },
    });
    expect(await job.reaches("SUBMITTED")).toMatchObject({ submissionID, driverInfo: { webUIPort: 80 } });
    expect(await ingress(job)).toMatchObject({ metadata: { annotations: { a: "b" } }, spec: { tls: ingressTLS } });
    expect((await job.objects()).join()).not.toContain("8083");
  });

  test.concurrent("an edit removes what the route and the Service were created with", async () => {
    const sparkUIOptions = { servicePort: 80, ingressAnnotations: { a: "b" }, serviceLabels: { c: "d" } };
    const job = await Job.create(parkedSpec({ sparkUIOptions }));
    await job.reaches("SUBMITTED");
    await job.edit({ sparkUIOptions: { servicePort: 81, ingressAnnotations: null, serviceLabels: null } });
    await job.reaches("SUBMITTED");
    const service = JSON.parse(await kubectl("get", `service/${job.name}-ui-svc`, "--output=json"));
    expect(service.spec.ports).toMatchObject([{ port: 81 }]);
    expect(service.metadata.labels).not.toHaveProperty("c");
    expect((await ingress(job)).metadata.annotations).not.toHaveProperty("a");
  });

  test.concurrent.each([
    [extra("localhost/ui/default/someone-else"), "ui.urlFormat gives to jobs"],
    [extra("localhost/spark-history/api"), "belongs to the route default/main-default"],
    [{ sparkUIOptions: { ingressAnnotations: { [`${NGINX}/server-snippet`]: "x" } } }, "ui.allowSnippets"],
  ])("a job that asks for %j runs without that route, and is told why", async (spec, message) => {
    const job = await Job.create(tinySpec("sleep 3600 & wait", spec));
    await job.reaches("RUNNING");
    expect(await exposure(job)).toMatchObject({ status: "False", message: expect.stringContaining(message) });
    expect(await ingress(job, "driverIngressOptions" in spec ? "ing-8083" : "ui-ingress")).toBeUndefined();
    await eventually(async () =>
      expect((await eventsAbout(job.name)).map(({ reason }) => reason)).toContain("SparkApplicationExposureFailed"),
    );
  });

  test.concurrent("of two jobs that ask for one URL, one gets it, and the other when it is free", async () => {
    const jobs = await Promise.all([1, 2].map(() => Job.create(parkedSpec(extra("contested.example")))));
    await Promise.all(jobs.map((job) => job.reaches("SUBMITTED")));
    const routes = await Promise.all(jobs.map((job) => ingress(job, "ing-8083")));
    expect(routes.filter(Boolean)).toHaveLength(1);

    const [winner, loser] = routes[0] ? jobs : jobs.toReversed();
    await winner.delete();
    await eventually(async () => expect((await exposure(loser)).status).toBe("True"));
  });
});

describe("with other settings", () => {
  const namespace = unique("routes");
  const urlFormat = "localhost:14040/other/{{ $appId }}";
  beforeAll(() => createNamespace(namespace));
  afterAll(() => kubectl("delete", "namespace", namespace, "--wait=false"));

  async function using(ui: object, check: () => Promise<unknown>) {
    const operator = startOperator({ jobNamespaces: [namespace], ui });
    await check().finally(operator.stop);
  }

  test("a running job moves from an Ingress to a Gateway, but to another path only with its next run", async () => {
    const job = await Job.create(tinySpec(SERVE), { namespace });
    let url = "";
    await using({ urlFormat, enforcedAnnotations: { sso: "on" } }, async () => {
      const { driverInfo, sparkApplicationId } = await job.reaches("RUNNING");
      url = driverInfo!.webUIIngressAddress!;
      expect(url).toBe(`http://localhost:14040/other/${sparkApplicationId}`);
      expect((await job.properties())["spark.ui.proxyBase"]).toBe(`/other/${sparkApplicationId}`);
      expect((await ingress(job)).metadata.annotations.sso).toBe("on");
    });

    const gateway = { name: "sandbox", namespace: "kube-system" };
    await using({ urlFormat, gateway }, async () => {
      await eventually(async () =>
        expect(await (await sandboxClient()).list(HTTP_ROUTE, { namespace })).toHaveLength(1),
      );
      expect(await ingress(job)).toBeUndefined();
      await answers(url);
    });

    await using({ urlFormat: "localhost:14040/new/{{$appName}}", gateway }, async () => {
      await eventually(async () => expect((await exposure(job)).message).toContain("with the next run"));
      await answers(url);
    });
  });
});
