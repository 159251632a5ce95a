import { Job, parkedSpec } from "../../support/applications";
import { eventually, kubectl, removeClusterObjects, succeeded, unique } from "../../support/cluster";
import { otherStack, pulumi } from "../../support/pulumi";

const groupPrefix = unique("trial");
const [home, namespace] = [`${groupPrefix}-operator`, `${groupPrefix}-jobs`];
const config = { crds: { groupPrefix, keepOnDestroy: false }, namespace: home, jobNamespaces: [namespace] };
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

test("an operator whose service account is deleted stops being ready, and `up` brings it back", async () => {
  await eventually(async () => expect(await inHome("get", "pods")).toContain("0/1"));
  await stack.up();
  await (await Job.create(parkedSpec(), { namespace, groupPrefix })).reaches("SUBMITTED");
});
