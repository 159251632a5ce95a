import { readFileSync, writeFileSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { once } from "node:events";
import { parse, stringify } from "yaml";
import { example, Job } from "../../support/applications";
import { kubectl, run, succeeded } from "../../support/cluster";
import { exportState, pulumi, stackFile } from "../../support/pulumi";

test("a second preview shows no change", async () => {
  const { code, output } = await pulumi(["preview", "--expect-no-changes", "--diff"]);
  expect({ code, output }).toEqual({ code: 0, output: expect.stringMatching(/\d+ unchanged/) });
});

test("the state holds no private key in the clear, and no path of this machine", async () => {
  const state = await exportState();
  expect(state).toContain("BEGIN CERTIFICATE");
  for (const text of ["BEGIN PRIVATE KEY", process.env.KUBECONFIG!]) expect(state).not.toContain(text);
  for (const { inputs, outputs } of JSON.parse(state).deployment.resources) {
    expect(JSON.stringify({ inputs, outputs })).not.toContain(process.cwd());
  }
});

test("the operator meets the restricted profile, has no right outside its namespaces, and cannot list Secrets", async () => {
  const enforce = [
    "label",
    "--dry-run=server",
    "namespace/spark-operator",
    "pod-security.kubernetes.io/enforce=restricted",
  ];
  expect(succeeded(await run("kubectl", enforce)).output).not.toContain("violate");
  const may = async (...action: string[]) =>
    (
      await run("kubectl", ["auth", "can-i", "--as=system:serviceaccount:spark-operator:spark-operator", ...action])
    ).stdout.trim();
  expect(await may("create", "pods", "--namespace=default")).toBe("yes");
  expect(await may("create", "pods", "--namespace=spark-operator")).toBe("no");
  expect(await may("list", "pods", "--all-namespaces")).toBe("no");
  expect(await may("list", "secrets", "--namespace=default")).toBe("no");
});

test("the operator's pods stay out of a service mesh", async () => {
  const selector = "--selector=app.kubernetes.io/name=spark-operator";
  const { items } = JSON.parse(await kubectl("get", "pods", "--namespace=spark-operator", selector, "--output=json"));
  expect(items[0].metadata).toMatchObject({
    labels: { "sidecar.istio.io/inject": "false" },
    annotations: { "linkerd.io/inject": "disabled" },
  });
});

test("the portal's Ingress has no controller's annotation, and the portal can neither read Secrets nor write", async () => {
  const ingress = JSON.parse(
    await kubectl("get", "ingress/spark-operator-portal", "--namespace=spark-operator", "--output=json"),
  );
  expect(Object.keys(ingress.metadata.annotations).filter((key) => !key.startsWith("pulumi.com/"))).toEqual([]);
  expect(await (await fetch("http://localhost:14040/spark/")).text()).toContain("<h1>Jobs</h1>");

  const as = "--as=system:serviceaccount:spark-operator:spark-operator-portal";
  const rights = (await kubectl("auth", "can-i", "--list", as))
    .split("\n")
    .filter((line) => !line.startsWith("selfsubject"));
  expect(rights.join("\n")).toContain("pods/log");
  expect(rights.filter((line) => /secrets|create|update|patch|delete|\[\*\]/.test(line))).toEqual([]);
});

describe("bad config gets one message and changes nothing", () => {
  const kubeconfig = `${process.env.SANDBOX_RUN_DIR}/with-stopped-cluster.kubeconfig`;

  beforeAll(async () => {
    const server = createServer().listen(0, "127.0.0.1");
    await once(server, "listening");
    const config = parse(readFileSync(process.env.KUBECONFIG!, "utf8"));
    config.clusters.push({
      name: "stopped",
      cluster: { server: `https://127.0.0.1:${(server.address() as AddressInfo).port}` },
    });
    config.contexts.push({ name: "stopped", context: { ...config.contexts[0].context, cluster: "stopped" } });
    writeFileSync(kubeconfig, stringify(config));
    server.close();
  });

  const lots = { ...example("pi").spec, driver: { memory: "lots" } };
  test.each([
    [{ jobNamespace: ["default"] }, 'unknown key "jobNamespace" (did you mean "jobNamespaces"?)'],
    [{ cluster: undefined }, "cluster must name the cluster: run `pulumi config set --path cluster.context NAME`"],
    [{ cluster: { context: "stopped" } }, 'cluster.context: "stopped" cannot be reached (connect ECONNREFUSED'],
    [{ applications: { bad: { spec: lots } } }, 'applications.bad.spec.driver.memory: "lots" is not a memory size'],
  ])("%j", async (changes, message) => {
    const versions = () =>
      kubectl(
        "get",
        "deployments,secrets,roles",
        "--namespace=spark-operator",
        "--output=jsonpath={..uid} {..generation}",
      );
    const before = await versions();
    const { code, output } = await pulumi(["up", "--yes", "--skip-preview", "--refresh=false"], stackFile(changes), {
      KUBECONFIG: kubeconfig,
    });

    expect(code).not.toBe(0);
    expect(output.split("Diagnostics:")[1].match(/error: .*/g)).toEqual([expect.stringContaining(message)]);
    expect(output).not.toMatch(/^\s+at |created|updated|deleted/m);
    expect(await versions()).toBe(before);
    expect(await new Job("bad").read()).toBeUndefined();
  });
});
