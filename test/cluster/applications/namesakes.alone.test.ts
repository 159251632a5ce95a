import { isOwnedBy, SERVICE } from "../../../operator/api/kinds";
import { FOR_EVER, Job, tinySpec } from "../../support/applications";
import {
  createNamespace,
  eventually,
  installCrds,
  kubectl,
  removeClusterObjects,
  sandboxClient,
  unique,
} from "../../support/cluster";
import { startOperator } from "../../support/local-operator";
import { signalService } from "../../support/sandbox-services";

const [groupPrefix, namespace] = [unique("namesakes"), unique("namesakes")];
const createJob = () => Job.create(tinySpec(FOR_EVER), { name: "again", namespace, groupPrefix });
let operator: ReturnType<typeof startOperator>;

beforeAll(async () => {
  await Promise.all([installCrds(groupPrefix), createNamespace(namespace)]);
  operator = startOperator({ crds: { groupPrefix }, jobNamespaces: [namespace] });
});

afterAll(async () => {
  await signalService("kube-controller-manager", "SIGCONT");
  await operator.stop();
  await kubectl("delete", "namespace", namespace, "--wait=false");
  await removeClusterObjects(groupPrefix);
});

test("an application made again runs, with its own UI, although the garbage collector has left the first one's objects", async () => {
  const first = await createJob();
  await first.reaches("RUNNING");
  await signalService("kube-controller-manager", "SIGSTOP");
  await first.delete();

  const second = await createJob();
  expect(await second.reaches("RUNNING")).toMatchObject({ submissionAttempts: 1 });
  const { metadata } = await second.read();
  expect(isOwnedBy((await second.driver())!.metadata, metadata)).toBe(true);
  await eventually(async () => {
    const service = await (await sandboxClient()).get(SERVICE, { namespace, name: "again-ui-svc" });
    expect(isOwnedBy(service!.metadata, metadata)).toBe(true);
  });
});
