import type { V1PolicyRule } from "@kubernetes/client-node";
import { SPARK_ROLE, SPARK_RULES } from "./accounts/spark-account";
import * as kinds from "./api/kinds";
import { SPARK_APPLICATION } from "./api/spark-application/kind";
import { OPERATOR_NAME, type OperatorSettings } from "./settings";

function allow(kind: kinds.Kind, verbs: string[], resourceNames?: string[]): V1PolicyRule {
  return { apiGroups: [kinds.groupOf(kind)], resources: [kind.plural], verbs, resourceNames };
}

function allowStatus(kind: kinds.Kind): V1PolicyRule {
  return { ...allow(kind, ["update"]), resources: [`${kind.plural}/status`] };
}

/** What the operator does in its own namespace. */
export function leaseRules(): V1PolicyRule[] {
  return [allow(kinds.LEASE, ["get", "update"], [OPERATOR_NAME]), allow(kinds.LEASE, ["create"])];
}

/** What it does in a job namespace. It reads no Secret. */
export function jobRules(): V1PolicyRule[] {
  return [
    allow(SPARK_APPLICATION, ["list", "watch", "delete"]),
    allowStatus(SPARK_APPLICATION),
    allow(kinds.POD, ["get", "list", "watch", "create", "patch", "delete"]),
    allow(kinds.CONFIG_MAP, ["get", "list", "create", "delete"]),
    allow(kinds.VOLUME_CLAIM, ["get", "list", "create", "delete"]),
    allow(kinds.SERVICE, ["get", "list", "watch", "create", "update", "delete"]),
    allow(kinds.EVENT, ["list", "create"]),
  ];
}

/** What a namespace selector adds: finding the namespaces, and giving each the Spark account. */
export function selectorRules({ sparkAccount }: OperatorSettings): V1PolicyRule[] {
  const verbs = ["get", "create", "patch"];
  return [
    allow(kinds.NAMESPACE, ["list", "watch"]),
    ...(sparkAccount.create ? [allow(kinds.SERVICE_ACCOUNT, verbs, [sparkAccount.name])] : []),
    allow(kinds.ROLE, verbs, [SPARK_ROLE]),
    allow(kinds.ROLE_BINDING, verbs, [SPARK_ROLE]),
    // Kubernetes lets no one grant a right that they lack.
    ...SPARK_RULES,
  ];
}
