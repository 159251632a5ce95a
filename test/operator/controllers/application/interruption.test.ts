import { exited } from "../../../support/parked-pods";
import { at } from "./observations";
import { pod, seen } from "./pods";

const time = (seconds: number) => new Date(at(seconds)).toISOString();
/** Each disruption comes at second 100. */
const deleted = { deletionTimestamp: time(130), deletionGracePeriodSeconds: 30 };
const marked = (reason: string) => ({
  conditions: [{ type: "DisruptionTarget", status: "True", reason, lastTransitionTime: time(100) }],
});
const drained = marked("EvictionByEvictionAPI");
const tainted = marked("DeletionByTaintManager");
const squeezed = { ...marked("TerminationByKubelet"), reason: "Evicted" };
const outOfContact = pod({
  phase: "Running",
  conditions: [
    { type: "Ready", status: "False" },
    { type: "ContainersReady", status: "True" },
  ],
});

function ended(seconds: number, status = {}, metadata = {}, reportedAt = seconds + 1, exitCode = 0) {
  const managedFields = [{ manager: "kubelet", subresource: "status", time: time(reportedAt) }];
  return pod({ ...exited(exitCode, { finishedAt: time(seconds) }), ...status }, { ...metadata, managedFields });
}

test.each<[string, any[], string]>([
  ["in the second of its eviction", [ended(100, drained, deleted)], "Disruption"],
  ["after its deletion", [ended(105, {}, deleted)], "Disruption"],
  ["with an error after its deletion", [ended(105, {}, deleted, 106, 1)], "Disruption"],
  ["after a preemption", [ended(101, marked("PreemptionByScheduler"), deleted)], "Disruption"],
  ["just before its kubelet says that it evicted it", [ended(98, squeezed)], "Disruption"],
  ["after its eviction, and is reported late by a busy kubelet", [ended(101, drained, deleted, 200)], "Disruption"],
  ["when its node is back and stops it", [outOfContact, ended(300, tainted, deleted)], "Disruption"],
  ["at its own deadline", [ended(100, { reason: "DeadlineExceeded" })], "Program"],
  ["before its eviction", [ended(99, drained, deleted)], "success"],
  ["long before its kubelet evicts a sidecar", [ended(20, squeezed)], "success"],
  ["and is evicted later in that second", [ended(100), ended(100, drained, deleted)], "success"],
  ["and is then deleted", [ended(100, {}, { deletionTimestamp: time(100), deletionGracePeriodSeconds: 0 })], "success"],
  ["after an eviction that never deleted it", [ended(120, drained)], "success"],
  ["by itself on an unreachable node", [ended(200, tainted, deleted, 300)], "success"],
  ["by itself on an unreachable node that was drained", [outOfContact, ended(200, drained, deleted, 300)], "success"],
])("a driver exits %s", (_, versions, expected) => {
  const { succeeded, cause } = seen(...versions).ending!;
  expect(succeeded ? "success" : cause).toBe(expected);
});

test("the message says that the work may be unfinished", () =>
  expect(seen(ended(100, drained, deleted)).ending!.message).toBe(
    "exited with code 0 on being stopped, so its work may be unfinished: EvictionByEvictionAPI",
  ));
