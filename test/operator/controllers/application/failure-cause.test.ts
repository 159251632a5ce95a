import { viewPod } from "../../../../operator/controllers/application/observe/pod-view";
import { exited } from "../../../support/parked-pods";

const drained = { conditions: [{ type: "DisruptionTarget", status: "True", reason: "EvictionByEvictionAPI" }] };
const evicted = (message: string) => ({ phase: "Failed", reason: "Evicted", message });

test.each([
  ["an error", exited(1), false, "Program"],
  ["an error, and a later deletion", exited(1), true, "Program"],
  ["a deletion", exited(143), true, "Disruption"],
  ["a drain", { ...exited(1), ...drained }, true, "Disruption"],
  ["a reboot", exited(255, { reason: "Unknown" }), false, "Disruption"],
  ["a node short of memory", evicted("The node was low on resource: memory."), false, "Disruption"],
  ["its own storage limit", evicted('Usage of EmptyDir volume "a" exceeds the limit "1Gi".'), false, "Program"],
  ["its own memory limit", exited(137, { reason: "OOMKilled" }), false, "OutOfMemory"],
])("%s", (_, status, isDeleted, cause) => {
  const metadata = { labels: { "spark-role": "driver" }, deletionTimestamp: isDeleted ? "now" : undefined };
  const pod: any = { metadata, status, spec: { containers: [{ name: "spark-kubernetes-driver" }] } };
  expect(viewPod(pod, { groupPrefix: undefined }).ending!.cause).toBe(cause);
});
