import { isOwnedBy, SERVICE } from "../../../operator/api/kinds";
import { FOR_EVER, Job, tinySpec } from "../../support/applications";
import { eventually, sandboxClient } from "../../support/cluster";
import { signalService } from "../../support/sandbox-services";
import { useTrialOperator } from "../../support/trial-operator";

const { namespace, groupPrefix } = useTrialOperator();
const createJob = () => Job.create(tinySpec(FOR_EVER), { name: "again", namespace, groupPrefix });

afterAll(() => signalService("kube-controller-manager", "SIGCONT"));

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
