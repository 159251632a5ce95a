// The provider of a team's namespace, against the API server. teams.full.test.ts runs it through Pulumi.
import { buildTeamQuota } from "../../../components/manifests/team";
import { checkNamespaces } from "../../../components/preflight/namespaces";
import { namespaceProvider } from "../../../components/providers/namespace";
import { LIMIT_RANGE, NAMESPACE, POD, RESOURCE_QUOTA } from "../../../operator/api/kinds";
import { createNamespace, eventually, kubectl, sandboxClient, unique } from "../../support/cluster";
import { parseConfig } from "../../support/config";

const LEVEL = "pod-security.kubernetes.io/enforce";
const OWN = "spark-operator-team";
const provider = namespaceProvider as any;
const names: string[] = [];

afterAll(() => kubectl("delete", "namespace", ...names, "--wait=false"));

function team() {
  const name = unique("team");
  names.push(name);
  const config = (entry: object) => parseConfig({ teams: { [name]: entry } });
  const inputs = (entry: object) => {
    const { podSecurity, ...rest } = config(entry).teams![name];
    const quota = buildTeamQuota(rest, { groupPrefix: undefined });
    const cluster = { context: "sandbox" };
    return JSON.parse(JSON.stringify({ cluster, name, stack: "test", keep: true, quota, podSecurity }));
  };
  const live = async () => {
    const client = await sandboxClient();
    const specs = async (kind: any) =>
      Object.fromEntries((await client.list<any>(kind, { namespace: name })).map((it) => [it.metadata.name, it.spec]));
    const { labels } = (await client.get(NAMESPACE, { name }))!.metadata;
    return { labels: labels!, quotas: await specs(RESOURCE_QUOTA), ranges: await specs(LIMIT_RANGE) };
  };
  const observe = async (props: object) => (await provider.read(name, props)).inputs;
  return { name, config, inputs, live, observe };
}

test("amounts that the API server respells are no drift, and a container that states none is admitted", async () => {
  const { name, inputs, observe } = team();
  const declared = inputs({ quota: { cpu: 2.5, "limits.cpu": 1000, memory: "1024G", "example.com/gpu": 2000 } });
  await createNamespace(name);
  await provider.create(declared);
  expect(await observe(declared)).toEqual(declared);
  const pod = { metadata: { namespace: name, name: "plain" }, spec: { containers: [{ name: "c", image: "none" }] } };
  const client = await sandboxClient();
  const { spec } = await eventually(() => client.create(POD, pod, { dryRun: "All" }));
  expect(spec!.containers[0].resources).toEqual({ requests: { cpu: "100m", memory: "128Mi" }, limits: { cpu: "1" } });
});

test("each kind of hand edit shows, and is undone", async () => {
  const { name, inputs, live, observe } = team();
  const declared = inputs({ quota: { cpu: 4, pods: 10 }, podSecurity: "restricted" });
  await provider.create(declared);
  const before = await live();
  const patch = (kind: string, spec: object) => ["patch", kind, OWN, "--type=merge", `-p=${JSON.stringify({ spec })}`];
  const scope = { scopeName: "PriorityClass", operator: "In", values: ["unused"] };
  const edits = [
    [["label", "namespace", name, `${LEVEL}=privileged`, "--overwrite"]],
    [["label", "namespace", name, `${LEVEL}-`]],
    [patch("quota", { hard: { pods: "99", secrets: "1" } })],
    [patch("quota", { scopeSelector: { matchExpressions: [scope] } })],
    [
      ["delete", "quota", OWN],
      ["create", "quota", OWN, "--hard=pods=10,requests.cpu=4", "--scopes=Terminating"],
    ],
    [patch("limitrange", { limits: [{ type: "Container", defaultRequest: { cpu: "0" } }] })],
    [["delete", "quota,limitrange", OWN]],
  ];
  for (const commands of edits) {
    for (const command of commands) await kubectl(...command, `--namespace=${name}`);
    expect(await observe(declared)).not.toEqual(declared);
    await provider.update(name, declared, declared);
    expect(await live()).toEqual(before);
  }
  expect(await observe(declared)).toEqual(declared);
});

test("a namespace keeps others' labels, quota and defaults, and gets its former level back", async () => {
  const { name, config, inputs, live, observe } = team();
  const client = await sandboxClient();
  await createNamespace(name, { [LEVEL]: "baseline", owner: "finance" });
  const metadata = { namespace: name, name: "theirs" };
  const theirs = { limits: [{ type: "Container", defaultRequest: { cpu: "250m" } }] };
  await client.create(RESOURCE_QUOTA, { metadata, spec: { hard: { pods: "5" } } } as any);
  await client.create(LIMIT_RANGE, { metadata, spec: theirs } as any);
  const before = await live();
  const weaken = () => checkNamespaces(client, config({ podSecurity: "privileged" }));
  const refusal = `teams.${name}.podSecurity: "privileged" is weaker than baseline, which someone else gave`;
  await expect(weaken()).rejects.toThrow(refusal);

  const declared = inputs({ quota: { cpu: 4, memory: "8Gi" }, podSecurity: "restricted" });
  await provider.create(declared);
  expect(await live()).toEqual({
    labels: { ...before.labels, [LEVEL]: "restricted" },
    quotas: { ...before.quotas, [OWN]: { hard: { "requests.cpu": "4", "requests.memory": "8Gi" } } },
    ranges: { theirs, [OWN]: { limits: [{ type: "Container", defaultRequest: { memory: "128Mi" } }] } },
  });
  expect(await observe(declared)).toEqual(declared);
  await expect(weaken()).rejects.toThrow(refusal);
  await checkNamespaces(client, config({ podSecurity: "baseline" }));

  await provider.update(name, declared, inputs({}));
  expect(await live()).toEqual(before);
});

test("a namespace without limits is read as 0.2.0 stored it", async () => {
  const { name, inputs } = team();
  const { outs } = await provider.create(inputs({}));
  expect(outs).toEqual({ cluster: { context: "sandbox" }, name, stack: "test", keep: true });
  expect([await provider.read(name, outs), await provider.diff(name, outs, outs)]).toEqual([
    { id: name, props: outs },
    {},
  ]);
});
