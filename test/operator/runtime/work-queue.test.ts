import fc from "fast-check";
import { setImmediate, setTimeout } from "node:timers/promises";
import { pino } from "pino";
import { Registry } from "prom-client";
import { backoffMs } from "../../../operator/runtime/backoff";
import { Controller } from "../../../operator/runtime/controller";
import { ControllerMetrics } from "../../../operator/runtime/controller-metrics";
import { WorkQueue } from "../../../operator/runtime/work-queue";

test("every add is followed by a reconcile, within the concurrency, and never two at once for a key", async () => {
  const steps = fc.array(fc.constantFrom("n/a", "n/b", "n/c", "n/d", "finish"), { maxLength: 40 });
  const property = fc.asyncProperty(steps, async (script) => {
    const owed = new Set<string>();
    const active: [key: string, finish: () => void][] = [];
    const queue = new WorkQueue((key) => new Promise((finish) => (owed.delete(key), active.push([key, finish]))), 2);
    queue.start();
    for (const step of [...script, ...Array(10).fill("finish")]) {
      if (step === "finish") active.shift()?.[1]();
      else queue.add(owed.add(step) && step);
      await setImmediate();
      expect(active.length).toBeLessThanOrEqual(2);
      expect(new Set(active.map(([key]) => key)).size).toBe(active.length);
    }
    expect([...owed]).toEqual([]);
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

test("a waiting key is worked on once, and a timer of years does not fire at once", async () => {
  const processed: string[] = [];
  const queue = new WorkQueue(async (key) => void processed.push(key), 1);
  for (const key of ["a", "b", "a"]) queue.add(key);
  queue.addAfter("far", 1e12);
  queue.start();
  await setTimeout(20);
  await queue.stop();
  expect(processed).toEqual(["a", "b"]);
});

test("urgent keys do not wait behind a burst, and namespaces take turns", async () => {
  const begun: string[] = [];
  const finishers: (() => void)[] = [];
  const work = (key: string) => new Promise<void>((finish) => (begun.push(key), finishers.push(finish)));
  const queue = new WorkQueue(work, 1, (key) => key.endsWith("running"));
  for (const key of ["a/1", "a/2", "a/3", "b/1", "c/1", "a/running"]) queue.add(key);
  queue.start();
  expect(begun).toEqual(["a/running", "a/1", "b/1"]);
  for (; finishers.length > 0; await setImmediate()) finishers.shift()!();
  expect(begun.slice(3)).toEqual(["c/1", "a/2", "a/3"]);
});

test("bulky keys of a namespace are worked on one at a time, and hold up no other key", () => {
  const begun: string[] = [];
  const work = (key: string) => new Promise<void>(() => begun.push(key));
  const queue = new WorkQueue(work, 4, undefined, (key) => key.includes("bulky"));
  for (const key of ["a/bulky1", "a/bulky2", "a/small", "b/bulky"]) queue.add(key);
  queue.start();
  expect(begun.sort()).toEqual(["a/bulky1", "a/small", "b/bulky"]);
});

test("a failed reconcile is retried, and a reconcile can request a requeue", async () => {
  const stop = new AbortController();
  const results = [
    () => Promise.reject(new Error("once")),
    async () => ({ requeueAfterMs: 1 }),
    async () => (stop.abort(), {}),
  ];
  const runtime: any = {
    log: pino({ level: "silent" }),
    signal: stop.signal,
    metrics: new ControllerMetrics(new Registry()),
  };
  const controller = new Controller(runtime, { name: "test", concurrency: 1, reconcile: () => results.shift()!() });
  const running = controller.run();
  controller.enqueue("key");
  await running;
  expect(results).toEqual([]);
});

test.each([
  [1, 100],
  [4, 800],
  [5000, 5000],
])("back-off after %i failures is up to %i ms", (failures, most) => {
  const delay = backoffMs(failures, 100, 5000);
  expect(delay).toBeLessThanOrEqual(most);
  expect(delay).toBeGreaterThanOrEqual(most * 0.75);
});
