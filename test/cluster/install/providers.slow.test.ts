import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { Job, parkedSpec } from "../../support/applications";
import { eventually, kubectl, run, succeeded } from "../../support/cluster";
import { HISTORY_SERVERS, serverReaches, tinyServer } from "../../support/history";

const ref = { namespace: "default", name: "declared" };
const place = ["--cwd=test/cluster/programs/providers", "--non-interactive"];
const configFile = `--config-file=${process.env.SANDBOX_RUN_DIR}/Pulumi.providers.yaml`;
const environment = (declared: object) => ({ DECLARED: JSON.stringify(declared) });
const pulumi = (args: string[], declared: object = {}) =>
  run("pulumi", [...args, ...place, "--stack=test", "--color=never"], { env: environment(declared) });
const UP = ["up", "--yes", "--skip-preview", configFile];
const up = async (declared: object) => succeeded(await pulumi(UP, declared));
const preview = async (declared: object) =>
  succeeded(await pulumi(["preview", "--refresh", "--diff", configFile], declared)).output;
const get = async (object: string) =>
  JSON.parse(await kubectl("get", object, "--output=json", "--show-managed-fields"));

const OWNED = "sparkhistoryservers,deployments,services,configmaps,secrets,ingresses,persistentvolumeclaims";
const objects = async () =>
  (await kubectl("get", OWNED, "--selector=sparkoperator.k8s.io/owner", "--output=name"))
    .split("\n")
    .filter((name) => name.includes("/declared"));

/** Repeated, because kubectl may first pick a pod that is on its way out. */
const serverPrints = (words: string, text: string) =>
  eventually(
    async () =>
      expect(await kubectl("exec", "deployment/declared-default", "--", "sh", "-c", `echo ${words}`)).toBe(`${text}\n`),
    30,
  );

const first = {
  route: { url: "localhost:14040/stable", selector: { nightly: "yes" } },
  server: tinyServer({
    clusterConfig: { ingress: { host: "localhost:14040", path: "/declared" } },
    sparkHistory: {
      envOverrides: { PLAIN_NAME: "hunter2" },
      roleGroups: { default: {}, spare: {} },
      config: { resources: { cpu: { min: 0.001 } } },
    },
  }),
};
const second = structuredClone(first);
second.route.url = "localhost:14040/moved";
second.server.sparkHistory.roleGroups = { default: { config: { gracefulShutdownTimeout: "7s" } } };
second.server.sparkHistory.envOverrides.PLAIN_NAME = "hunter3";

beforeAll(async () => succeeded(await run("pulumi", ["stack", "select", "--create", "test", ...place])));

afterAll(async () => {
  await pulumi(["destroy", "--yes", "--skip-preview", configFile]);
  await kubectl("delete", "persistentvolumeclaims", "--selector=sparkoperator.k8s.io/history-server=declared");
  await Job.deleteAll();
  await run("pulumi", ["stack", "rm", "test", "--yes", "--force", ...place]);
  rmSync("test/cluster/programs/providers/Pulumi.test.yaml", { force: true });
});

test("check names a bad property, and lets an unknown through", async () => {
  const bad = {
    route: { url: "h/a b", application: "a" },
    server: tinyServer({ sparkHistory: { config: { size: "big" } } }),
  };
  const { code, output } = await pulumi(["preview", configFile], bad);
  expect(code).not.toBe(0);
  expect(output).toMatch(/property (url|spec\.sparkHistory\.config\.size) .*has a problem/);
  expect(await preview({ ...first, isNamespaceUnknown: true })).toMatch(/\+ \d+ to create/);
});

test("the URL is known at preview, and create refuses an object that the stack does not own", async () => {
  expect(await preview(first)).toMatch(/url +: "http:\/\/localhost:14040\/stable"/);
  await kubectl("create", "service", "clusterip", "declared-ui-route", "--tcp=1");
  const { code, output } = await pulumi(UP, { route: first.route });
  expect(code).not.toBe(0);
  expect(output).toContain("Service default/declared-ui-route exists and belongs to something else");
  expect(await objects()).toEqual([]);
  await kubectl("delete", "service", "declared-ui-route");
});

test("a wait ends with the pod's own reason and is repeated, and the failed runs show no secret that they add", async () => {
  await up({ server: tinyServer(), isPublic: true });
  const server = { ...first.server, image: { repository: "localhost/absent", tag: "1", pullPolicy: "Never" } };
  for (let attempt = 1; attempt <= 2; attempt++) {
    const { code, output } = await pulumi([...UP, "--refresh", "--diff"], { server, timeoutSeconds: 15 });
    const state = succeeded(await pulumi(["stack", "export"])).stdout;
    expect(output + state).not.toMatch(new RegExp(`hunter2|${btoa("hunter2")}`));
    expect(code).not.toBe(0);
    expect(output).toMatch(
      /waited 15 s for the pods of default\/declared: Deployment declared-default: pod \S+: ErrImageNeverPull/,
    );
  }
  expect(await preview({ server })).not.toMatch(new RegExp(`hunter2|${btoa("hunter2")}`));
  succeeded(await pulumi(["destroy", "--yes", "--skip-preview", configFile]));
  expect(await objects()).toEqual([expect.stringMatching(/^persistentvolumeclaim/)]);
});

test("an `up` that is killed is finished by the next, and then a preview is empty", async () => {
  const env = { ...process.env, ...environment(first) };
  const doomed = spawn("pulumi", [...UP, ...place, "--stack=test"], { env, detached: true, stdio: "ignore" });
  const { metadata } = await eventually(() => get("deployment/declared-default"));
  doomed.kill("SIGKILL");
  await once(doomed, "exit");
  succeeded(await pulumi(["cancel", "--yes"]));

  await up(first);
  expect((await get("deployment/declared-default")).metadata.uid).toBe(metadata.uid);
  succeeded(await pulumi(["preview", "--expect-no-changes", configFile], first));
  await eventually(async () =>
    expect(await (await fetch("http://localhost:14040/declared/api/v1/version")).text()).toBe("tiny\n"),
  );
  expect(await serverReaches(ref, "Running")).toMatchObject({
    managedBy: "pulumi",
    readyReplicas: 2,
    url: "http://localhost:14040/declared",
  });
});

test("a matching job gets the route's proxy base, and no second route", async () => {
  const job = await Job.create(parkedSpec(), { labels: { nightly: "yes" } });
  expect((await job.reaches("SUBMITTED")).driverInfo).toMatchObject({
    webUIIngressName: "declared-ui-route",
    webUIIngressAddress: "http://localhost:14040/stable",
  });
  expect(await job.properties()).toMatchObject({ "spark.ui.proxyBase": "/stable" });
  expect((await job.objects()).join()).not.toContain("ingress");
  expect(JSON.parse(succeeded(await pulumi(["stack", "output", "sparkConf", "--json"])).stdout)).toMatchObject({
    "spark.ui.proxyBase": "/stable",
  });
});

test("an update shows its fields, prunes, and rolls the pods for a new secret, which nothing shows", async () => {
  const diff = await preview(second);
  expect(diff).toContain('"/stable(/|$)(.*)" => "/moved(/|$)(.*)"');
  expect(diff).toMatch(/- Service\/declared-spare/);
  await up(second);
  expect((await objects()).join()).not.toContain("spare");
  await serverPrints("$PLAIN_NAME", "hunter3");
  const visible = [
    diff,
    succeeded(await pulumi(["stack", "export"])).stdout,
    await kubectl("get", OWNED.replace("secrets,", ""), "--output=json"),
  ];
  for (const text of visible) expect(text).not.toMatch(new RegExp(`hunter[23]|${btoa("hunter3")}`));
});

test("edits and deletions by hand show in a preview, and `up` repairs each", async () => {
  const before = await objects();
  await kubectl(
    "patch",
    "ingress/declared-ui-route",
    "--type=json",
    '--patch=[{"op":"replace","path":"/spec/rules/0/host","value":"edited"}]',
  );
  await kubectl("annotate", "ingress/declared-default", "added=by-hand");
  await kubectl("set", "env", "deployment/declared-default", "EXTRA=1");
  await kubectl(
    "patch",
    "secret/declared-history-credentials",
    '--patch={"stringData":{"default.PLAIN_NAME":"hunter4"}}',
  );
  await kubectl("delete", "service/declared-ui-route", "configmap/declared-default");

  const diff = await preview(second);
  for (const change of [
    '"edited" => "localhost"',
    /- added *: "by-hand"/,
    "+ Service/declared-ui-route",
    "+ ConfigMap/declared-default",
    "secrets",
  ]) {
    expect(diff).toMatch(change);
  }
  expect(diff).not.toContain(btoa("hunter4"));

  await up(second);
  expect(await objects()).toEqual(before);
  expect((await get("ingress/declared-ui-route")).spec.rules[0].host).toBe("localhost");
  expect((await get("ingress/declared-default")).metadata.annotations.added).toBeUndefined();
  await serverPrints("$PLAIN_NAME $EXTRA", "hunter3");
  succeeded(await pulumi(["preview", "--expect-no-changes", configFile], second));
});

test("the operator has written nothing of these objects but status", async () => {
  const managers = (await Promise.all((await objects()).map(get))).flatMap(({ metadata }) => metadata.managedFields);
  expect(managers.filter(({ manager }) => manager === "spark-operator").map(({ subresource }) => subresource)).toEqual([
    "status",
  ]);
});

test("while paused, only the record changes", async () => {
  await kubectl("delete", "service/declared-default");
  await up({
    ...second,
    server: { ...second.server, clusterOperation: { reconciliationPaused: true, stopped: true } },
  });
  expect(await serverReaches(ref, "Paused")).toMatchObject({ replicas: 1 });
  expect(await objects()).not.toContain("service/declared-default");
});

test("destroy can meet objects that are gone already, and keeps the event logs", async () => {
  await kubectl("delete", "ingress/declared-ui-route", `${HISTORY_SERVERS}/declared`);
  succeeded(await pulumi(["destroy", "--yes", "--skip-preview", configFile]));
  expect(await objects()).toEqual([expect.stringMatching(/^persistentvolumeclaim/)]);
});
