// A stack that gains teams, a deployer with few rights, and namespaces that are being deleted.
import { rmSync } from "node:fs";
import { CONFIG_MAP, NAMESPACE, POD } from "../../../operator/api/kinds";
import { FOR_EVER, Job, tinySpec } from "../../support/applications";
import {
  createNamespace,
  eventually,
  installCrds,
  kubectl,
  removeClusterObjects,
  run,
  sandboxClient,
  succeeded,
  unique,
} from "../../support/cluster";
import { teamKubeconfig } from "../../support/identities";
import { otherStack, pulumi } from "../../support/pulumi";

const PROGRAM = "test/cluster/programs/platform";
const cleanUps: (() => Promise<unknown>)[] = [];
afterEach(async () => {
  for (const cleanUp of cleanUps.splice(0)) await cleanUp();
});

/** A stack of its own, and the names of three namespaces, in alphabetical order. */
async function trialStack(config: (names: string[]) => object = () => ({})) {
  const groupPrefix = unique("trial");
  const names = ["a", "b", "c"].map((suffix) => `${groupPrefix}-${suffix}`);
  const base = { crds: { groupPrefix }, namespace: `${groupPrefix}-operator`, webhook: false, ui: undefined };
  const stack = await otherStack(groupPrefix, { ...base, ...config(names) });
  cleanUps.push(async () => {
    await stack.destroy();
    await kubectl("delete", "namespace", ...names, "--ignore-not-found", "--wait=false");
    await removeClusterObjects(groupPrefix);
  });
  const command = (args: string[], changes: object, env = {}) =>
    pulumi([...args, `--stack=${stack.name}`], stack.fileWith(changes), env);
  return { ...stack, groupPrefix, names, command };
}

test("moving namespaces into teams, one key at a time, changes no resource", async () => {
  const stack = await trialStack(() => ({ webhook: true, applications: { once: { spec: tinySpec("true") } } }));
  const [a, b, c] = stack.names;
  const [editors, viewers, defaults] = [{ groups: ["x"] }, { users: ["y"] }, { runDeadlineSeconds: 600 }];
  await stack.up({
    jobNamespaces: [b, c, a],
    userRoles: { namespaces: { [a]: { editors, viewers }, [b]: { editors } } },
    applicationDefaults: { namespaces: { [a]: defaults, [b]: { restricted: true } } },
  });
  const partly = {
    jobNamespaces: [b, c],
    teams: { [a]: { editors, applicationDefaults: defaults } },
    userRoles: { namespaces: { [a]: { viewers }, [b]: { editors } } },
    applicationDefaults: { namespaces: { [b]: { restricted: true } } },
  };
  succeeded(await stack.command(["preview", "--diff", "--expect-no-changes"], partly));
  const teams = {
    [a]: { editors, viewers, applicationDefaults: defaults },
    [b]: { editors, applicationDefaults: { restricted: true } },
    [c]: null,
  };
  const { output } = succeeded(await stack.command(["preview", "--diff", "--expect-no-changes"], { teams }));
  expect(output).toContain(`applications.once names no namespace, and stays in ${b}`);
}, 600_000);

test("adding teams keeps serving default and its job, until the stack says otherwise", async () => {
  const name = unique("once");
  const stack = await trialStack(() => ({
    crds: undefined,
    applications: { [name]: { wait: true, spec: tinySpec("true") } },
    // The namespace and its account belong to `local`.
    serviceAccounts: { spark: { name: "spark-operator-spark", create: false } },
  }));
  const [a, b] = stack.names;
  const crds = { groupPrefix: stack.groupPrefix, keepOnDestroy: false };
  const teams = { [a]: {}, [b]: {} };
  const unplaced = `applications.${name} names no namespace: set its namespace to one of [${a}, ${b}]`;
  expect((await stack.command(["preview"], { crds, teams })).output).toContain(unplaced);

  await stack.up({ crds });
  const job = new Job(name, "default", stack.groupPrefix);
  const { metadata } = await job.read();
  const { output } = await stack.up({ crds, teams });
  expect(output).toContain("the namespace default is no team's, and is still served");
  expect((await job.read()).metadata.uid).toBe(metadata.uid);
  expect((await stack.resources())[0].outputs.jobNamespaces).toEqual(["default", a, b]);
  succeeded(await stack.command(["preview", "--expect-no-changes"], { crds, teams, jobNamespaces: ["default"] }));
  expect((await stack.command(["preview"], { crds, teams, jobNamespaces: [] })).output).toContain(unplaced);

  const env = { DECLARED: JSON.stringify({ crds, teams, namespace: `${stack.groupPrefix}-operator` }) };
  const inLibrary = (...args: string[]) =>
    run("pulumi", [...args, `--stack=${stack.name}`, `--cwd=${PROGRAM}`, "--non-interactive"], {
      env,
    });
  succeeded(await inLibrary("stack", "init", "--no-select"));
  const refused = await inLibrary("preview").finally(() => rmSync(`${PROGRAM}/Pulumi.${stack.name}.yaml`));
  expect(refused.output).toContain("teams leaves out the namespace default, which is served now");
}, 600_000);

test("a deployer with only a namespace's rights is told which key needs more", async () => {
  const stack = await trialStack(([a]) => ({ namespace: a }));
  const [a] = stack.names;
  await Promise.all([createNamespace(a), installCrds(stack.groupPrefix)]);
  const env = { KUBECONFIG: await teamKubeconfig([a], stack.groupPrefix) };
  const rules = JSON.parse(await kubectl("get", "role", "team", "-n", a, "--output=jsonpath={.rules}"));
  // Like Kubernetes' role `admin`, which may only read the Namespace and its limits.
  const core = ["pods", "pods/log", "services", "configmaps", "secrets", "serviceaccounts", "events"];
  const narrowed = [
    { ...rules[0], apiGroups: rules[0].apiGroups.filter(Boolean) },
    { apiGroups: [""], resources: [...core, "persistentvolumeclaims"], verbs: ["*"] },
    { apiGroups: [""], resources: ["namespaces", "resourcequotas", "limitranges"], verbs: ["get", "list"] },
  ];
  await kubectl("patch", "role", "team", "-n", a, "--type=merge", `-p=${JSON.stringify({ rules: narrowed })}`);
  const crds = { groupPrefix: stack.groupPrefix, manage: false };
  const team = { quota: { pods: 5 }, podSecurity: "baseline" };

  const { output } = succeeded(await stack.command(["preview"], { crds, teams: { [a]: team } }, env));
  expect(output).toContain(`may not create, update, delete resourcequotas in ${a}, which teams.${a}.quota needs`);
  expect(output).toContain(`may not patch namespaces in ${a}, which teams.${a}.podSecurity needs`);
  for (const [key, value] of Object.entries(team)) {
    const up = await stack.command(["up", "--yes", "--skip-preview"], { crds, teams: { [a]: { [key]: value } } }, env);
    expect(up.output).toContain(`teams.${a}.${key} needs a right that this identity lacks`);
  }
}, 600_000);

test("`up` and a preview name what holds a stuck namespace, and `up` waits for one that is only stopping its pods", async () => {
  const stack = await trialStack(([a]) => ({ jobNamespaces: [a] }));
  const [stuck, stopping] = stack.names;
  const client = await sandboxClient();
  await Promise.all([createNamespace(stuck), createNamespace(stopping)]);
  const held = { namespace: stuck, name: "held", finalizers: ["example.com/hold"] };
  await client.create(CONFIG_MAP, { metadata: held });
  cleanUps.unshift(() => client.mergePatch(CONFIG_MAP, held, { metadata: { finalizers: null } }));
  const container = { name: "slow", image: "localhost/busybox:1", command: ["sh", "-c", FOR_EVER] };
  const pod = { namespace: stopping, name: "slow" };
  const spec = { terminationGracePeriodSeconds: 120, containers: [container] };
  await client.create(POD, { metadata: pod, spec } as any);
  await eventually(async () => expect((await client.get(POD, pod))!.status!.phase).toBe("Running"));
  const { uid } = (await client.get(NAMESPACE, { name: stopping }))!.metadata;
  await kubectl("delete", "namespace", stuck, stopping, "--wait=false");

  const reason = `the finalizer example.com/hold holds objects that \`kubectl get configmaps --namespace ${stuck}\` shows`;
  const failed = await stack.tryUp();
  expect(failed.output).toContain(reason);
  expect(failed.output).not.toContain("waited");
  const { output } = succeeded(await stack.command(["preview"], { jobNamespaces: [stuck, stopping] }));
  expect(output.match(/^ *warning: .*`up` will fail.*/gm)).toEqual([expect.stringContaining(reason)]);

  await stack.up({ jobNamespaces: [stopping] });
  const { metadata } = (await client.get(NAMESPACE, { name: stopping }))!;
  expect([metadata.uid === uid, metadata.deletionTimestamp]).toEqual([false, undefined]);
}, 900_000);
