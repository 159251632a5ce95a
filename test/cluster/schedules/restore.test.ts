import { SCHEDULED_APPLICATION } from "../../../operator/api/scheduled-application/kind";
import { SPARK_APPLICATION } from "../../../operator/api/spark-application/kind";
import { prefixedKind } from "../../../operator/api/group-prefix";
import { historyOfTick, recall } from "../../../operator/core/schedule/memory";
import { tickOf } from "../../../operator/core/schedule/runs";
import { parkedSpec, tinySpec } from "../../support/applications";
import { eventsAbout, eventually, run, sandboxClient, succeeded } from "../../support/cluster";
import { useTrialOperator } from "../../support/trial-operator";

const { namespace, groupPrefix } = useTrialOperator();
const RUN_NOW = "sparkoperator.k8s.io/run-now";

/** What Velero keeps of an object. */
const backUp = ({ metadata: { name, labels, annotations }, spec }: any) => ({
  metadata: { namespace, name, labels, annotations },
  spec,
});

async function scheduleNamed(name: string) {
  const client = await sandboxClient(groupPrefix);
  const ref = { namespace, name };
  const labelSelector = `${groupPrefix}.sparkoperator.k8s.io/scheduled-app-name=${name}`;
  const read = async () => (await client.get(SCHEDULED_APPLICATION, ref))!;
  return {
    client,
    ref,
    read,
    runs: () => client.list(SPARK_APPLICATION, { namespace, labelSelector }),
    async edit(patch: object) {
      const { metadata } = await client.mergePatch(SCHEDULED_APPLICATION, ref, patch);
      await eventually(async () => expect((await read()).status!.observedGeneration).toBe(metadata.generation));
    },
  };
}

test.concurrent.each(["before", "after"])(
  "a schedule that is restored %s its run takes it back, and starts nothing",
  async (order) => {
    const { client, ref, read, runs, edit } = await scheduleNamed(order);
    const spec = { schedule: "@yearly", concurrencyPolicy: "Forbid", template: parkedSpec() };
    await client.create(SCHEDULED_APPLICATION, {
      metadata: { ...ref, annotations: { [RUN_NOW]: "old" } },
      spec,
    } as any);
    await eventually(async () => expect(JSON.stringify((await read()).metadata.annotations)).toContain("runNow"));
    const original = await read();
    const [itsRun] = await runs();
    await client.delete(SCHEDULED_APPLICATION, ref);
    await client.delete(SPARK_APPLICATION, itsRun.metadata);

    const steps = [
      () => client.create(SCHEDULED_APPLICATION, backUp(original)),
      () => client.create(SPARK_APPLICATION, backUp(itsRun)),
    ];
    for (const step of order === "before" ? steps : steps.toReversed()) await step();
    const { uid } = (await read()).metadata;
    await eventually(async () => {
      expect(await runs()).toMatchObject([{ metadata: { name: itsRun.metadata.name, ownerReferences: [{ uid }] } }]);
      const events = (await eventsAbout(order, namespace)).filter(({ involvedObject }) => involvedObject.uid === uid);
      expect(events).toMatchObject([{ reason: "ScheduledSparkApplicationRestored" }]);
    });
    expect((await read()).status!.lastRunName).toBeUndefined();

    await edit({ metadata: { annotations: { [RUN_NOW]: "new" } } });
    await eventually(async () => expect((await read()).status!.reason).toContain(`${itsRun.metadata.name} has not`));
  },
);

test.concurrent("a tick whose run expired at once is remembered after a restore, and not by a copy", async () => {
  const { client, ref, read, runs, edit } = await scheduleNamed("expiring");
  const template = tinySpec("true", { timeToLiveSeconds: 0 });
  const spec = { schedule: "@every 2s", concurrencyPolicy: "Forbid", template };
  await client.create(SCHEDULED_APPLICATION, { metadata: ref, spec } as any);
  const tick = tickOf(ref.name, await eventually(async () => (await runs())[0].metadata.name))!;
  await edit({ spec: { suspend: true } });
  const historyIn = (schedule) => historyOfTick(recall(schedule, Date.now()), tick);
  await eventually(async () => expect([await runs(), historyIn(await read())]).toEqual([[], "completed"]));

  const backup = backUp(await read());
  await client.delete(SCHEDULED_APPLICATION, ref);
  for (const [name, expected] of [
    [ref.name, "completed"],
    ["copy", "not completed"],
  ]) {
    const { metadata } = await client.create(SCHEDULED_APPLICATION, {
      ...backup,
      metadata: { ...backup.metadata, name },
    });
    await eventually(async () => {
      const created = (await client.get(SCHEDULED_APPLICATION, metadata))!;
      expect(JSON.stringify(created.metadata.annotations)).toContain(metadata.uid);
      expect(historyIn(created)).toBe(expected);
    });
  }
});

// Argo CD compares in these two ways, and Pulumi in the second.
test.concurrent.each([
  ["client", []],
  ["server", ["--server-side"]],
])("a %s-side apply sees no drift in the memory, and keeps it", async (name, flags) => {
  const { ref, read } = await scheduleNamed(name);
  const { apiVersion, kind } = prefixedKind(SCHEDULED_APPLICATION, { groupPrefix });
  const spec = { schedule: "@yearly", template: parkedSpec() };
  const input = JSON.stringify({ apiVersion, kind, metadata: ref, spec });
  const kubectl = (verb: string) => run("kubectl", [verb, ...flags, "--filename=-"], { input });
  const memory = async () => (await read()).metadata.annotations?.["sparkoperator.k8s.io/memory"];
  succeeded(await kubectl("apply"));
  await eventually(async () => expect(await memory()).toBeDefined());
  const before = await memory();
  expect(await kubectl("diff")).toMatchObject({ code: 0, stdout: "" });
  succeeded(await kubectl("apply"));
  expect(await memory()).toBe(before);
});
