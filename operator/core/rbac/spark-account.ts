import type { V1PolicyRule } from "@kubernetes/client-node";
import { prefixedName, type Prefixed } from "../../api/group-prefix";
import type { AccountSettings } from "../../api/install/options";

export const SPARK_ROLE = "spark-operator-spark";

/** A driver creates its executors' pods, ConfigMap, Services and claims, and deletes them by label when it stops. */
const SPARK_RULES: V1PolicyRule[] = [
  {
    apiGroups: [""],
    resources: ["pods", "configmaps", "services", "persistentvolumeclaims"],
    verbs: ["get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"],
  },
];

/** Spark's ExecutorResizePlugin reads each executor's memory use, and raises its limit in place. */
const RESIZE_RULES: V1PolicyRule[] = [
  { apiGroups: [""], resources: ["pods/resize"], verbs: ["get", "patch"] },
  { apiGroups: ["metrics.k8s.io"], resources: ["pods"], verbs: ["get"] },
];

export function sparkRules({ resizePods }: Pick<AccountSettings, "resizePods">): V1PolicyRule[] {
  return resizePods ? [...SPARK_RULES, ...RESIZE_RULES] : SPARK_RULES;
}

export interface SparkAccount {
  readonly serviceAccount?: { metadata: { name: string; namespace: string; annotations: Record<string, string> } };
  readonly role: { metadata: { name: string; namespace: string }; rules: V1PolicyRule[] };
  readonly binding: {
    metadata: { name: string; namespace: string };
    roleRef: { apiGroup: string; kind: string; name: string };
    subjects: { kind: string; name: string; namespace: string }[];
  };
}

/** Builds the ServiceAccount that drivers run as in one job namespace, with its Role and RoleBinding. */
export function buildSparkAccount(
  namespace: string,
  { name, create, annotations, resizePods }: AccountSettings,
  install: Prefixed,
): SparkAccount {
  const metadata = { name: prefixedName(SPARK_ROLE, install), namespace };
  return {
    serviceAccount: create ? { metadata: { name, namespace, annotations } } : undefined,
    role: { metadata, rules: sparkRules({ resizePods }) },
    binding: {
      metadata,
      roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name: metadata.name },
      subjects: [{ kind: "ServiceAccount", name, namespace }],
    },
  };
}
