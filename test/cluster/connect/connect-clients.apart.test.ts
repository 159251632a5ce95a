// Who reaches a Connect server by default, with policies enforced and with a shell script in place of Spark.
import { NETWORK_POLICY, POD } from "../../../operator/api/kinds";
import { SPARK_CONNECT } from "../../../operator/api/spark-connect/kind";
import { tinySpec } from "../../support/applications";
import { createNamespace, eventually, kubectl, run, sandboxClient, unique } from "../../support/cluster";
import { enforceNetworkPolicies } from "../../support/network-policies";
import { useTrialOperator } from "../../support/trial-operator";

const [neighbour, listed] = ["neighbour", "listed"].map(unique);
const operator = useTrialOperator({ connectClientNamespaces: [listed] });
const { namespace, groupPrefix } = operator;
const ref = { namespace, name: "shared" };
const PORTS = { connect: 15002, ui: 4040, metrics: 8090, driver: 7078 };
const [ALL, OTHERS] = [Object.keys(PORTS), Object.keys(PORTS).slice(1)];
let enforcer: Awaited<ReturnType<typeof enforceNetworkPolicies>> | undefined;

const edit = async (spec: object) => (await sandboxClient(groupPrefix)).mergePatch(SPARK_CONNECT, ref, { spec });

async function reachedFrom(place: string, address: string) {
  const attempts = Object.entries(PORTS).map(([name, port]) => `nc -w 2 ${address} ${port} -e true && echo ${name} &`);
  const reached = await kubectl(
    "exec",
    `--namespace=${place}`,
    "client",
    "--",
    "sh",
    "-c",
    `${attempts.join(" ")} wait`,
  );
  return ALL.filter((name) => reached.split("\n").includes(name));
}

/** Waits for the reason of the server's condition, and then for what a pod reaches from each namespace. */
const expectReach = (reason: string, expected: { own: string[]; listed: string[]; neighbour: string[] }) =>
  eventually(async () => {
    const { status } = (await (await sandboxClient(groupPrefix)).get(SPARK_CONNECT, ref))!;
    expect(status).toMatchObject({ state: "Ready", conditions: [{}, { type: "ClientsRestricted", reason }] });
    const reached = await Promise.all(
      [namespace, listed, neighbour].map((it) => reachedFrom(it, status!.server!.podIp!)),
    );
    expect(reached).toEqual([expected.own, expected.listed, expected.neighbour]);
  }, 90);

beforeAll(async () => {
  const client = await sandboxClient(groupPrefix);
  const containers = [{ name: "main", image: "localhost/busybox:1", command: ["sleep", "3600"] }];
  for (const place of [namespace, neighbour, listed]) {
    const metadata = { namespace: await createNamespace(place), name: "client" };
    await client.create(POD, { metadata, spec: { containers, terminationGracePeriodSeconds: 0 } });
  }
  const script = `${Object.values(PORTS)
    .map((port) => `httpd -f -p ${port} &`)
    .join(" ")} wait`;
  const { image, sparkVersion, driver } = tinySpec(script);
  const spec = { image, sparkVersion, server: { template: driver.template }, executor: {} };
  await client.create(SPARK_CONNECT, { metadata: ref, spec } as any);
  enforcer = await enforceNetworkPolicies();
});

afterAll(async () => {
  await enforcer?.stop();
  await kubectl("delete", "namespace", neighbour, listed, "--wait=false");
});

test("only the server's namespace and the listed ones reach its port, and its other ports stay open", () =>
  expectReach("ClientPolicy", { own: ALL, listed: ALL, neighbour: OTHERS }));

test("a default-deny policy closes everything, although it came later", async () => {
  const client = await sandboxClient();
  const metadata = { namespace, name: "deny" };
  await client.create(NETWORK_POLICY, { metadata, spec: { podSelector: {} } });
  await expectReach("OtherPolicy", { own: [], listed: [], neighbour: [] });
  await client.delete(NETWORK_POLICY, metadata);
});

test("a NodePort that the spec asks for works, and its removal closes the port again", async () => {
  await edit({ server: { service: { spec: { type: "NodePort" } } } });
  await expectReach("Published", { own: ALL, listed: ALL, neighbour: ALL });
  const port = await kubectl(
    "get",
    "service/shared-server",
    `--namespace=${namespace}`,
    `--output=jsonpath={.spec.ports[?(@.port==${PORTS.connect})].nodePort}`,
  );
  const probe = ["exec", `--namespace=${neighbour}`, "client", "--", "nc", "-w", "2", "10.244.0.1", port, "-e", "true"];
  await eventually(async () => expect((await run("kubectl", probe)).code).toBe(0));
  await edit({ server: { service: null } });
  await expectReach("ClientPolicy", { own: ALL, listed: ALL, neighbour: OTHERS });
});

test("a stack that admits all namespaces removes the policy", async () => {
  await operator.restart({ connectClientNamespaces: "all" });
  await expectReach("AllNamespaces", { own: ALL, listed: ALL, neighbour: ALL });
});
