// A second Gateway of the sandbox's Traefik, which admits only the namespaces that its selector lists.
import { rmSync } from "node:fs";
import { SPARK_HISTORY_SERVER } from "../../../operator/api/history-server/kind";
import { HTTP_ROUTE, type Kind } from "../../../operator/api/kinds";
import type { Transport } from "../../../operator/kube/transport";
import { Job, parkedSpec } from "../../support/applications";
import { createNamespace, eventually, kubectl, run, sandboxClient, succeeded, unique } from "../../support/cluster";
import { serverReaches, tinyServer } from "../../support/history";
import { sandboxTransport, startOperator } from "../../support/local-operator";

const GATEWAY: Kind = { apiVersion: HTTP_ROUTE.apiVersion, kind: "Gateway", plural: "gateways" };
const PROGRAM = "test/cluster/programs/providers";

const [admitted, outside, orphaned] = ["admitted", "outside", "orphaned"].map(unique);
const gateway = { name: "selective", namespace: admitted };
const urlFormat = "localhost:14040/selective/{{$appNamespace}}/{{$appName}}";

async function admit(...values: string[]) {
  const selector = { matchExpressions: [{ key: "kubernetes.io/metadata.name", operator: "In", values }] };
  const allowedRoutes = { namespaces: { from: "Selector", selector } };
  const spec = {
    gatewayClassName: "traefik",
    listeners: [{ name: "web", protocol: "HTTP", port: 14040, allowedRoutes }],
  };
  await (await sandboxClient()).apply(GATEWAY, { metadata: gateway, spec } as any);
}

const exposed = (read: () => Promise<any>, expected: object) =>
  eventually(async () => {
    const { conditions } = (await read()).status;
    expect(conditions.find(({ type }: any) => type === "Exposed")).toMatchObject(expected);
  }, 60);

beforeAll(async () => {
  await Promise.all([admitted, outside, orphaned].map((name) => createNamespace(name)));
  await admit(admitted);
});
afterAll(() => kubectl("delete", "namespace", admitted, outside, orphaned, "--wait=false"));

async function declareRoute(route: object) {
  const stack = unique("gateway");
  const env = { DECLARED: JSON.stringify({ route, ui: { gateway }, namespace: outside }) };
  const pulumi = async (...args: string[]) =>
    succeeded(await run("pulumi", [...args, `--stack=${stack}`, `--cwd=${PROGRAM}`, "--non-interactive"], { env }));
  await pulumi("stack", "init", "--no-select");
  return pulumi("up", "--yes", "--skip-preview").finally(() => rmSync(`${PROGRAM}/Pulumi.${stack}.yaml`));
}

test.concurrent("routes that the Gateway does not admit are reported until it admits them", async () => {
  const client = await sandboxClient();
  const refusal = `admit the namespace ${outside} in allowedRoutes`;
  const { output } = await declareRoute({ url: `localhost:14040/${outside}`, application: "stable" });
  expect(output).toMatch(new RegExp(`warning: .*HTTPRoute declared-ui-route \\(NotAllowedByListeners.*${refusal}`));

  const operator = startOperator({ jobNamespaces: [outside], ui: { urlFormat, gateway } });
  try {
    const jobs = await Promise.all(
      ["own", "stable"].map((name) => Job.create(parkedSpec(), { namespace: outside, name })),
    );
    const server = { namespace: outside, name: "logs" };
    const spec = tinyServer({ clusterConfig: { ingress: { host: "localhost:14040", path: `/${outside}-logs` } } });
    await client.apply(SPARK_HISTORY_SERVER, { metadata: server, spec } as any);
    const readers = [...jobs.map((job) => () => job.read()), () => client.get(SPARK_HISTORY_SERVER, server)];

    for (const read of readers) await exposed(read, { status: "False", message: expect.stringContaining(refusal) });
    await serverReaches(server, "Running");
    const page = () => fetch(`http://localhost:14040/${outside}-logs/api/v1/version`);
    expect((await page()).status).toBe(404);

    await admit(admitted, outside);
    for (const read of readers) await exposed(read, { status: "True" });
    await eventually(async () => expect(await (await page()).text()).toBe("tiny\n"));
  } finally {
    await operator.stop();
  }
});

test.concurrent("a route that the Gateway accepts never changes the job's condition", async () => {
  const written = new Set<string>();
  const real = sandboxTransport();
  const transport: Transport = {
    open(request) {
      const condition = (request.body as any)?.status?.conditions?.find(({ type }: any) => type === "Exposed");
      if (condition) written.add(JSON.stringify(condition));
      return real.open(request);
    },
  };
  const operator = startOperator({ jobNamespaces: [admitted], ui: { urlFormat, gateway } }, transport);
  try {
    await Job.create(parkedSpec(), { namespace: admitted });
    await eventually(async () => {
      const [route]: any[] = await (await sandboxClient()).list(HTTP_ROUTE, { namespace: admitted });
      expect(route.status.parents[0].conditions).toContainEqual(expect.objectContaining({ reason: "Accepted" }));
    });
  } finally {
    await operator.stop();
  }
  expect([...written].map((each) => JSON.parse(each).status)).toEqual(["True"]);
});

test.concurrent("a Gateway that does not exist is reported once its answer is overdue", async () => {
  const ui = { urlFormat, gateway: { name: "absent" } };
  const operator = startOperator({ jobNamespaces: [orphaned], ui }, undefined, () => new Date(Date.now() + 25_000));
  try {
    const job = await Job.create(parkedSpec(), { namespace: orphaned });
    const message = expect.stringMatching(`^the Gateway ${orphaned}/absent .*check that the Gateway exists`);
    await exposed(() => job.read(), { status: "False", message });
  } finally {
    await operator.stop();
  }
});
