// A job's code after an `up` that did not finish. The driver ends at once, unless its code tells it to hang.
import { CONFIG_MAP, controlledBy } from "../../../operator/api/kinds";
import { SPARK_APPLICATION } from "../../../operator/api/spark-application/kind";
import { FOR_EVER, Job, tinySpec } from "../../support/applications";
import { kubectl, run, sandboxClient, succeeded, unique } from "../../support/cluster";
import { writeFiles } from "../../support/files";
import { killPulumiAt } from "../../support/killed-up";
import { otherStack, pulumi } from "../../support/pulumi";

const groupPrefix = unique("trial");
const namespace = `${groupPrefix}-jobs`;
const code = writeFiles({ "main.py": "first" });
const spec = tinySpec(`if grep -q hang /opt/spark/code/main.py; then echo hanging; ${FOR_EVER}; fi`);
const job = new Job("once", namespace, groupPrefix);
let stack: Awaited<ReturnType<typeof otherStack>>;

const inStack = (...args: string[]) => pulumi([...args, `--stack=${stack.name}`], stack.fileWith());
const liveCode = async () =>
  (await (await sandboxClient()).get(CONFIG_MAP, { namespace, name: (await job.read()).spec.codeConfigMap }))!;

beforeAll(async () => {
  stack = await otherStack(groupPrefix, {
    crds: { groupPrefix, keepOnDestroy: false },
    namespace: `${groupPrefix}-operator`,
    jobNamespaces: [namespace],
    webhook: { enabled: false },
    ui: undefined,
    applications: { once: { code, wait: true, spec: { ...spec, mainApplicationFile: "main.py" } } },
  });
  await stack.up();
});

afterAll(async () => {
  await stack.destroy();
  await kubectl("delete", "namespace", namespace, "--wait=false");
});

test("reverting the change of a killed `up` leaves the code to the stack, and nothing to repair", async () => {
  const before = await liveCode();
  writeFiles({ "main.py": "hang" }, code);
  const place = [`--stack=${stack.name}`, "--non-interactive"];
  await killPulumiAt(
    async () => expect(await job.log()).toBe("hanging\n"),
    ["up", "--yes", "--skip-preview", ...place, `--config-file=${stack.fileWith()}`],
  );
  await run("pulumi", ["cancel", "--yes", ...place]).then(succeeded);
  const abandoned = await liveCode();

  writeFiles({ "main.py": "first" }, code);
  await stack.up();
  const { metadata } = await liveCode();
  expect([metadata.uid, metadata.ownerReferences]).toEqual([before.metadata.uid, undefined]);
  expect(await (await sandboxClient()).get(CONFIG_MAP, abandoned.metadata)).toBeUndefined();
  succeeded(await inStack("preview", "--expect-no-changes"));
}, 600_000);

test("code that 0.2.0 left to its application shows in a preview, and is repaired without a rerun", async () => {
  const [{ metadata }, application] = [await liveCode(), await job.read()];
  const { controller, ...owner } = controlledBy(SPARK_APPLICATION, { groupPrefix, metadata: application.metadata });
  const asReleased = { metadata: { annotations: null, ownerReferences: [owner] } };
  await (await sandboxClient()).mergePatch(CONFIG_MAP, metadata, asReleased);
  await stack.editState((resources) => resources.forEach(({ outputs }) => delete outputs?.writeId));

  const { stdout } = succeeded(await inStack("preview", "--diff"));
  expect(stdout).toMatch(/Code: \(update\)[^]*SparkApplication once/);
  await stack.up();
  const repaired = (await liveCode()).metadata;
  expect([repaired.uid, repaired.ownerReferences]).toEqual([metadata.uid, undefined]);
  expect((await job.read()).status!.submissionID).toBe(application.status!.submissionID);
  succeeded(await inStack("preview", "--expect-no-changes"));
}, 600_000);
