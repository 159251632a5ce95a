import { stuckReason } from "../../../operator/kube/namespace-deletion";

const START = Date.parse("2026-03-01T10:00:00Z");
const at = (seconds: number) => new Date(START + seconds * 1000).toISOString();
const condition = (type: string, message: string, seconds = 0) => ({
  type: `Namespace${type}`,
  status: "True",
  message,
  lastTransitionTime: at(seconds),
});
const remaining = condition(
  "ContentRemaining",
  "Some resources are remaining: pods. has 1 resource instances, widgets.example.com has 2 resource instances",
);
const held = (finalizer: string, seconds = 0) =>
  condition(
    "FinalizersRemaining",
    `Some content in the namespace has finalizers remaining: ${finalizer} in 2 resource instances`,
    seconds,
  );

test.each<[string, object[], string[], number, string]>([
  ["pods that are stopping", [remaining], [], 300, "`kubectl get pods,widgets.example.com --namespace etl`"],
  ["Kubernetes' own finalizer", [remaining, held("kubernetes.io/pvc-protection")], [], 300, "pvc-protection"],
  ["a Job's finalizer", [remaining, held("batch.kubernetes.io/job-tracking")], [], 300, "lost node"],
  ["another's finalizer", [remaining, held("example.com/hold", 5)], [], 35, "the finalizer example.com/hold holds"],
  ["its own finalizer", [], ["example.com/backup"], 30, "example.com/backup holds the Namespace itself"],
  ["an API that is down", [condition("DeletionDiscoveryFailure", "metrics.k8s.io", 100)], [], 130, "get apiservices"],
])("a namespace with %s is waited for, and then has a reason", (_, conditions, finalizers, seconds, reason) => {
  const metadata = { name: "etl", deletionTimestamp: at(0), finalizers };
  const namespace: any = { metadata, spec: { finalizers: ["kubernetes"] }, status: { conditions } };
  expect(stuckReason(namespace, START + (seconds - 1) * 1000)).toBeUndefined();
  expect(stuckReason(namespace, START + seconds * 1000)).toContain(reason);
  expect(stuckReason({ ...namespace, metadata: { name: "etl", finalizers } }, Infinity)).toBeUndefined();
});
