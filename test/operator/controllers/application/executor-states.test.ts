import { executorStates, settleExecutors } from "../../../../operator/controllers/application/decide/executor-states";
import { PodLedger } from "../../../../operator/controllers/application/observe/pod-ledger";
import { viewPod } from "../../../../operator/controllers/application/observe/pod-view";
import { exited, pod } from "./pods";

const KEY = "jobs/pi";
const deleted = { deletionTimestamp: "2026-01-01T00:00:00Z" };
const labels = { "sparkoperator.k8s.io/app-name": "pi", "spark-role": "executor" };
const executor = (status: object, metadata: object) => ({
  ...pod(status, { labels, ...metadata }),
  spec: { containers: [{ name: "spark-kubernetes-driver" }] },
});
const evicted = { conditions: [{ type: "DisruptionTarget", status: "True" }] };

test.each<[string, [any, any?][], string]>([
  [
    "is deleted by Spark and then killed",
    [
      [{ phase: "Running" }, deleted],
      [exited(143), deleted],
    ],
    "COMPLETED",
  ],
  ["fails and is then deleted", [[exited(1)], [exited(1), deleted]], "FAILED"],
  [
    "is evicted",
    [
      [{ phase: "Running", ...evicted }, deleted],
      [{ ...exited(143), ...evicted }, deleted],
    ],
    "FAILED",
  ],
])("an executor that %s between two reconciles", (_, history, state) => {
  const ledger = new PodLedger();
  for (const [status, metadata] of history)
    ledger.track(viewPod(executor(status, { name: "pi-exec-1", ...metadata }), {} as any), false);
  expect(executorStates({}, ledger.podsOf(KEY))).toEqual({ "pi-exec-1": state });
});

test("an executor that disappears without being seen to end is UNKNOWN, and then shares the driver's result", () => {
  const states = executorStates({ "pi-exec-1": "RUNNING", "pi-exec-2": "FAILED" }, []);
  expect(states).toEqual({ "pi-exec-1": "UNKNOWN", "pi-exec-2": "FAILED" });
  expect(settleExecutors(states, "COMPLETED")).toEqual({ "pi-exec-1": "COMPLETED", "pi-exec-2": "FAILED" });
});

test("after 50,000 executors, ten alive at a time, status is small and lists those ten", () => {
  const ledger = new PodLedger();
  const name = (id: number) => `${"p".repeat(47)}-exec-${id}`;
  let states = {};
  for (let id = 1; id <= 50_000; id++) {
    ledger.track(viewPod(executor({ phase: "Running" }, { name: name(id) }), {} as any), false);
    if (id > 10) ledger.track(viewPod(executor(exited(0), { name: name(id - 10) }), {} as any), true);
    if (id % 100 > 0) continue;
    const pods = ledger.podsOf(KEY);
    states = executorStates(states, pods);
    ledger.forget(KEY, pods);
  }
  const live = Object.entries(states).filter(([, state]) => state === "RUNNING");
  expect(live.map(([pod]) => pod)).toEqual(Array.from({ length: 10 }, (_, back) => name(50_000 - back)));
  expect(JSON.stringify(states).length).toBeLessThan(20_000);
  expect(ledger.podsOf(KEY)).toHaveLength(10);
});
