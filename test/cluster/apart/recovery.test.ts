import { Job, parkedSpec } from "../../support/applications";
import { eventually, kubectl, unique } from "../../support/cluster";
import { otherStack } from "../../support/pulumi";

test("an operator whose service account is deleted stops being ready, and `up` brings it back", async () => {
  const groupPrefix = unique("trial");
  const [home, namespace] = [`${groupPrefix}-operator`, `${groupPrefix}-jobs`];
  const stack = await otherStack(groupPrefix, {
    crds: { groupPrefix, keepOnDestroy: false },
    namespace: home,
    jobNamespaces: [namespace],
  });
  const inHome = (...args: string[]) => kubectl(...args, `--namespace=${home}`);
  await stack.up();
  try {
    await inHome("delete", "serviceaccount", `${groupPrefix}-spark-operator`);
    await eventually(async () => expect(await inHome("get", "pods")).toContain("0/1"));
    await stack.up();
    await (await Job.create(parkedSpec(), { namespace, groupPrefix })).reaches("SUBMITTED");
  } finally {
    const selector = `--selector=app.kubernetes.io/part-of=${groupPrefix}-spark-operator`;
    await kubectl(
      "delete",
      "mutatingwebhookconfigurations,validatingwebhookconfigurations,crds",
      selector,
      "--wait=false",
    );
    await kubectl("delete", "namespace", home, namespace, "--wait=false");
  }
}, 600_000);
