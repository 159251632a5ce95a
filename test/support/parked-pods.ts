// For pods that no scheduler takes: what the kubelet and Spark would do to them.
import { POD } from "../../operator/api/kinds";
import { pathOf, type KubeClient } from "../../operator/kube/client";

export function setPodStatus(client: KubeClient, { metadata }: any, status: object) {
  const path = `${pathOf(POD, metadata)}/status`;
  return client.call({ method: "PATCH", path, contentType: "application/merge-patch+json", body: { status } });
}

export function exited(exitCode: number, terminated = {}) {
  const container = { name: "spark-kubernetes-driver", image: "", imageID: "", ready: false, restartCount: 0 };
  return {
    phase: exitCode ? "Failed" : "Succeeded",
    containerStatuses: [{ ...container, state: { terminated: { exitCode, ...terminated } } }],
  };
}

export function buildExecutor({ metadata: { name, namespace, uid, labels } }: any, id: number) {
  return {
    metadata: {
      name: `${name}-exec-${id}`,
      namespace,
      labels: { ...labels, "spark-role": "executor" },
      ownerReferences: [{ apiVersion: "v1", kind: "Pod", name, uid, controller: true }],
    },
    spec: {
      schedulerName: "nobody",
      automountServiceAccountToken: false,
      containers: [{ name: "spark-kubernetes-executor", image: "none" }],
    },
  };
}
