// Kubernetes' pod collector deletes a terminating pod that has no node, seconds after it saw the pod and by name alone.
// It can therefore hit the next attempt's driver. Real drivers have a node, so the harness's must be spared too.
import { kubectl, run, succeeded } from "../support/cluster";

const KINDS = "validatingadmissionpolicy,validatingadmissionpolicybinding";
const ALLOWED = [
  "has(oldObject.metadata.deletionTimestamp)",
  "has(namespaceObject.metadata.deletionTimestamp)",
  "request.options.?preconditions.?uid.hasValue()",
];

export async function requireUidToDeletePods(namespace: string) {
  const object = (kind: string, spec: object) => ({
    apiVersion: "admissionregistration.k8s.io/v1",
    kind,
    metadata: { name: namespace },
    spec,
  });
  const items = [
    object("ValidatingAdmissionPolicy", {
      matchConstraints: {
        namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": namespace } },
        resourceRules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["DELETE"], resources: ["pods"] }],
      },
      validations: [{ expression: ALLOWED.join(" || "), message: "a pod's deletion must name its UID" }],
    }),
    object("ValidatingAdmissionPolicyBinding", { policyName: namespace, validationActions: ["Deny"] }),
  ];
  const input = JSON.stringify({ apiVersion: "v1", kind: "List", items });
  succeeded(await run("kubectl", ["create", "--filename=-"], { input }));
}

export const allowPodDeletions = (namespace: string) => kubectl("delete", KINDS, namespace, "--ignore-not-found");
