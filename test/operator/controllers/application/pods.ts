import { PodLedger } from "../../../../operator/controllers/application/observe/pod-ledger";
import { viewPod } from "../../../../operator/controllers/application/observe/pod-view";

export function pod(status: any, metadata: any = {}): any {
  const name = metadata.name ?? "pi-driver";
  return {
    metadata: {
      name,
      uid: name,
      namespace: "jobs",
      labels: { "sparkoperator.k8s.io/app-name": "pi", "spark-role": "driver" },
      ...metadata,
    },
    spec: { containers: [{ name: "sidecar" }, { name: "spark-kubernetes-driver" }] },
    status,
  };
}

export const exited = (exitCode: number, phase = exitCode ? "Failed" : "Succeeded", reason?: string) => ({
  phase,
  containerStatuses: [{ name: "spark-kubernetes-driver", state: { terminated: { exitCode, reason } } }],
});

export function tracked(status: any, isGone = false) {
  const ledger = new PodLedger();
  return ledger.podsOf(ledger.track(viewPod(pod(status), {} as any), isGone))[0];
}

/** The driver as the operator knows it after seeing each of these versions of its pod. */
export function seen(...versions: any[]) {
  const ledger = new PodLedger();
  const keys = versions.map((version) => ledger.track(viewPod(version, {} as any), false));
  return ledger.podsOf(keys[0])[0];
}

export const leftover = (kind: string, { metadata, role }: any = { metadata: { name: "any" } }) => ({
  kind: { kind },
  metadata: { ...metadata, resourceVersion: "7" },
  isDriver: role === "driver",
});
