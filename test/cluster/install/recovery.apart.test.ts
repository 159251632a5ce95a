import { rmSync } from "node:fs";
import { Job, parkedSpec } from "../../support/applications";
import { eventually, kubectl, removeClusterObjects, run, succeeded, unique } from "../../support/cluster";
import { kubeconfigFor } from "../../support/identities";
import { otherStack, pulumi } from "../../support/pulumi";

const groupPrefix = unique("trial");
const [home, namespace] = [`${groupPrefix}-operator`, `${groupPrefix}-jobs`];
const config = {
  crds: { groupPrefix, keepOnDestroy: false },
  namespace: home,
  jobNamespaces: [namespace],
  networkPolicies: { from: ["ingress-nginx"] },
  previewIdentity: {},
};
const inHome = (...args: string[]) => kubectl(...args, `--namespace=${home}`);

let stack: Awaited<ReturnType<typeof otherStack>>;
beforeAll(async () => {
  stack = await otherStack(groupPrefix, config);
  await stack.up();
  // The next test runs while the pod finds out that its token is dead.
  await inHome("delete", "serviceaccount", `${groupPrefix}-spark-operator`);
});

afterAll(async () => {
  await removeClusterObjects(groupPrefix);
  await kubectl("delete", "namespace", home, namespace, "--wait=false");
});

test("a second stack is refused the operator, in its namespace or from another, unless it adopts it", async () => {
  const second = await otherStack(unique("second"), config);
  const preview = (changes = {}) => pulumi(["preview", `--stack=${second.name}`], second.fileWith(changes));
  const owner = `spark-operator/${stack.name}`;
  for (const changes of [{}, { namespace: "elsewhere" }])
    expect((await preview(changes)).output).toContain(`the operator in ${home} belongs to the stack ${owner}`);
  succeeded(await preview({ operator: { adoptFrom: owner } }));
});

test("on another stack's platform, an entry that a new first namespace would move is refused", async () => {
  const project = "test/cluster/programs/existing";
  const { crds } = config;
  const env = { DECLARED: JSON.stringify({ crds, namespace: home, jobNamespaces: ["ads", namespace] }) };
  const there = (...args: string[]) =>
    run("pulumi", [...args, `--cwd=${project}`, `--stack=${groupPrefix}`, "--non-interactive", "--color=never"], {
      env,
    });
  succeeded(await there("stack", "init", "--no-select"));
  const { output } = await there("preview").finally(() => rmSync(`${project}/Pulumi.${groupPrefix}.yaml`));
  expect(output.split("Diagnostics:")[1].match(/error: .*/g)).toEqual([
    `error: route: names no namespace, and the platform's default is ${namespace}, but jobNamespaces gives ads: set its namespace`,
  ]);
});

test("an operator whose service account is deleted stops being ready, and `up` brings it back", async () => {
  await eventually(async () => expect(await inHome("get", "pods")).toContain("0/1"));
  await stack.up();
  await (await Job.create(parkedSpec(), { namespace, groupPrefix })).reaches("SUBMITTED");
});

test("what is added by hand is drift, also for the preview identity, and `up` undoes it", async () => {
  const name = `${groupPrefix}-spark-operator`;
  const rule = { apiGroups: [""], resources: ["by-hand"], verbs: ["get"] };
  const subject = { kind: "User", name: "by-hand" };
  const pod = "/spec/template/spec";
  const edits: [kind: string, id: string, path: string, value: unknown, manager?: string][] = [
    ["Role", `${namespace}/${name}-spark`, "/rules/-", rule],
    ["RoleBinding", `${namespace}/${name}-spark`, "/subjects/-", subject, "a-dashboard"],
    ["Role", `${namespace}/${name}`, "/rules/0/verbs/-", "by-hand"],
    ["RoleBinding", `${home}/${name}-lease`, "/subjects/0/name", name.slice(0, -1)],
    ["ClusterRole", `${name}-preview`, "/rules/-", rule],
    ["ClusterRoleBinding", `${name}-preview`, "/subjects/-", subject],
    ["NetworkPolicy", `${namespace}/${name}-jobs`, "/spec/ingress/-", {}],
    ["Deployment", `${home}/${name}`, `${pod}/containers/0/env/-`, { name: "BY_HAND", value: "1" }],
    ["Deployment", `${home}/${name}`, `${pod}/containers/0/args`, ["by-hand"]],
    ["Deployment", `${home}/${name}`, `${pod}/volumes/-`, { name: "by-hand", emptyDir: {} }, "a-dashboard"],
    // This container keeps the new pod from ever being ready.
    [
      "Deployment",
      `${home}/${name}`,
      `${pod}/containers/-`,
      { name: "by-hand", image: "localhost/busybox:1", command: ["false"] },
      "a-dashboard",
    ],
  ];
  const target = (kind: string, id: string) => [
    kind,
    ...id
      .split("/")
      .reverse()
      .map((part, at) => (at ? `--namespace=${part}` : part)),
  ];
  const read = async (kind: string, id: string) =>
    JSON.parse(await kubectl("get", ...target(kind, id), "--output=json"));
  const bodies = async () =>
    (await Promise.all(edits.map(([kind, id]) => read(kind, id)))).map(
      ({ rules, subjects, spec }) => rules ?? subjects ?? spec.template?.spec ?? spec,
    );

  await inHome("rollout", "restart", `deployment/${name}`);
  await inHome("annotate", `deployment/${name}`, "example.com/note=kept", "--field-manager=a-dashboard");
  const before = await bodies();
  for (const [kind, id, path, value, manager = "kubectl-patch"] of edits) {
    const patch = JSON.stringify([{ op: "add", path, value }]);
    await kubectl("patch", ...target(kind, id), "--type=json", `--patch=${patch}`, `--field-manager=${manager}`);
  }

  const env = { KUBECONFIG: await kubeconfigFor(`${name}-preview`, home) };
  const args = ["run", "-s", "preview", "--", `--stack=${stack.name}`, `--config-file=${stack.fileWith()}`];
  const { code, stdout } = await run("npm", args, { env });
  expect({ code, stdout }).toEqual({
    code: 2,
    stdout: expect.not.stringMatching(/Proposed|DriftGuard|restartedAt|kept/),
  });
  expect(stdout.match(/^! \w.*/gm)!.sort()).toEqual([...new Set(edits.map(([kind, id]) => `! ${kind} ${id}`))].sort());
  expect(stdout).toContain('+   spec.template.spec.containers[operator].env[BY_HAND]: {"name":"BY_HAND","value":"1"}');
  expect(stdout).toContain("Restarts the operator.");

  await stack.up();
  expect(await bodies()).toEqual(before);
  expect((await read("Deployment", `${home}/${name}`)).metadata.annotations["example.com/note"]).toBe("kept");
  succeeded(await pulumi(["preview", "--expect-no-changes", `--stack=${stack.name}`], stack.fileWith()));
});
