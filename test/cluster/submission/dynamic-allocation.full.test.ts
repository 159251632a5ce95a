import { eventsAbout, eventually } from "../../support/cluster";
import { applyExample, deleteExample, printed } from "../../support/examples";

afterAll(() => deleteExample("dynamic-allocation"));

test("idle executors go, new ones come for more work, and none counts as failed", async () => {
  const job = await applyExample("dynamic-allocation");
  await job.reaches("COMPLETED", 480);
  const bursts: Record<string, number>[] = (await printed(job, "tasks by pod: ")).map((it) => JSON.parse(it));
  expect(bursts.map((it) => Object.values(it).reduce((sum, tasks) => sum + tasks))).toEqual([2, 1]);
  const [first, [last]] = bursts.map(Object.keys);
  expect(first).not.toContain(last);

  await eventually(async () => {
    const { executorState } = (await job.read()).status!;
    expect(Object.keys(executorState!)).toEqual(expect.arrayContaining([...first, last]));
    expect(new Set(Object.values(executorState!))).toEqual(new Set(["COMPLETED"]));
    expect((await job.objects()).filter((it) => it.startsWith("pod/"))).toEqual([`pod/${job.name}-driver`]);
  });
  const { uid } = (await job.read()).metadata;
  const events = (await eventsAbout(job.name)).filter(({ involvedObject }) => involvedObject.uid === uid);
  expect(events.filter(({ type }) => type === "Warning")).toEqual([]);
}, 600_000);
