import type { V1PolicyRule } from "@kubernetes/client-node";
import { prefixedKind, prefixedName, type Prefixed } from "../../api/group-prefix";
import { SPARK_HISTORY_SERVER } from "../../api/history-server/kind";
import { S3_BUCKET, S3_CONNECTION } from "../../api/history-server/s3";
import { clusterScopedName, installName, type OperatorSettings } from "../../api/install/settings";
import * as kinds from "../../api/kinds";
import { SCHEDULED_APPLICATION } from "../../api/scheduled-application/kind";
import { SPARK_APPLICATION } from "../../api/spark-application/kind";
import { SPARK_CONNECT } from "../../api/spark-connect/kind";
import { SPARK_RUN } from "../../api/spark-run/kind";
import { groupKindsOf } from "../submission/gang-schedulers";
import { SPARK_ROLE, sparkRules } from "./spark-account";

const MANAGE_VERBS = ["get", "list", "watch", "create", "patch", "delete"];

export function allow(kind: kinds.Kind, verbs: string[], resourceNames?: string[]): V1PolicyRule {
  return { apiGroups: [kinds.groupOf(kind)], resources: [kind.plural], verbs, resourceNames };
}

function allowStatus(kind: kinds.Kind): V1PolicyRule {
  return { ...allow(kind, ["update"]), resources: [`${kind.plural}/status`] };
}

/** Returns the rules that the operator needs in its own namespace, for leader election. */
export function leaseRules(install: Prefixed): V1PolicyRule[] {
  return [allow(kinds.LEASE, ["get", "update"], [installName(install)]), allow(kinds.LEASE, ["create"])];
}

/** The rules that reveal secrets, which the operator also needs in each job namespace. */
export const SECRET_RULES: V1PolicyRule[] = [
  // The operator reads a failed driver's log to report its error.
  { ...allow(kinds.POD, ["get"]), resources: ["pods/log"] },
  // The operator manages event log credentials, and reads Secrets to redact errors. It never lists Secrets.
  allow(kinds.SECRET, ["get", "create", "patch", "delete"]),
];

/** Returns the name of the ClusterRole with `SECRET_RULES`, and of a confined operator's bindings to it. */
export function secretsRoleName(settings: OperatorSettings): string {
  return `${clusterScopedName(settings)}-secrets`;
}

/** Returns the name of the ClusterRole that a confined operator grants the portal, and of its bindings. */
export function portalRequestRoleName(settings: OperatorSettings): string {
  return `${clusterScopedName(settings)}-portal-requests`;
}

/** Returns the names of the ClusterRoles that a confined operator binds in each job namespace. */
export function confinedRoleNames(settings: OperatorSettings): string[] {
  return [secretsRoleName(settings), ...(settings.ui.portal ? [portalRequestRoleName(settings)] : [])];
}

/** Returns the rules that the operator needs in each job namespace, besides `SECRET_RULES`. */
export function jobNamespaceRules(settings: OperatorSettings): V1PolicyRule[] {
  const { webhook } = settings;
  const own = (kind: kinds.Kind): kinds.Kind => prefixedKind(kind, settings);
  return [
    allow(own(SPARK_APPLICATION), ["get", "list", "watch", "create", "update", "patch", "delete"]),
    allowStatus(own(SPARK_APPLICATION)),
    allow(own(SPARK_CONNECT), ["get", "list", "watch"]),
    allowStatus(own(SPARK_CONNECT)),
    ...groupKindsOf(settings.batchSchedulers).map((kind) => allow(kind, ["get", "list", "create", "delete"])),
    ...(settings.executorNetworkPolicies ? [allow(kinds.NETWORK_POLICY, ["get", "list", "create", "delete"])] : []),
    allow(own(SCHEDULED_APPLICATION), ["get", "list", "watch", "patch"]),
    allowStatus(own(SCHEDULED_APPLICATION)),
    // The operator creates PodTemplates only as dry runs.
    allow(kinds.POD_TEMPLATE, ["create"]),
    ...(webhook?.resourceQuotaEnforcement ? [allow(kinds.RESOURCE_QUOTA, ["list"])] : []),
    allow(kinds.POD, ["get", "list", "watch", "create", "patch", "delete"]),
    allow(kinds.EVENT, ["list", "create"]),
    ...[kinds.CONFIG_MAP, kinds.VOLUME_CLAIM, kinds.DEPLOYMENT, kinds.DISRUPTION_BUDGET].map((kind) =>
      allow(kind, MANAGE_VERBS),
    ),
    allow(kinds.SERVICE, [...MANAGE_VERBS, "update"]),
    ...[kinds.INGRESS, kinds.HTTP_ROUTE].map((kind) => allow(kind, MANAGE_VERBS)),
    allow(own(SPARK_HISTORY_SERVER), ["get", "list", "watch"]),
    allowStatus(own(SPARK_HISTORY_SERVER)),
    ...(settings.runRecords ? [allow(own(SPARK_RUN), MANAGE_VERBS), allowStatus(own(SPARK_RUN))] : []),
    ...(settings.fastStart ? [allow(kinds.JOB, ["get", "create", "delete"])] : []),
    ...[S3_BUCKET, S3_CONNECTION].map((kind) => allow(own(kind), ["get"])),
  ];
}

/** A rule that the operator can run without. */
export interface OptionalRule {
  readonly rule: V1PolicyRule;
  /** What goes wrong without the rule, and the config that makes it needless. */
  readonly loss?: string;
}

/** Returns the rules for each job namespace that a stack leaves out if its deploying identity cannot grant them. */
export function optionalRules({ connectClientNamespaces, applicationDefaults }: OperatorSettings): OptionalRule[] {
  const policies =
    connectClientNamespaces === "all"
      ? // The operator removes the policies that it created under an earlier config.
        { rule: allow(kinds.NETWORK_POLICY, ["list", "delete"]) }
      : {
          rule: allow(kinds.NETWORK_POLICY, ["list", "create", "update", "delete"]),
          loss: 'Connect servers get no NetworkPolicies, so any pod can use them: grant it that, or set connectClientNamespaces to "all"',
        };
  const reviews = {
    rule: allow(kinds.ACCESS_REVIEW, ["create"]),
    loss: "jobs that name no service account run as default: grant it that, or set applicationDefaults.all.driver.serviceAccount",
  };
  return [policies, ...(applicationDefaults?.all?.driver?.serviceAccount ? [] : [reviews])];
}

/** Returns the cluster-wide rules for a namespace selector, which also let the operator create the Spark accounts. */
export function selectorRules(settings: OperatorSettings): V1PolicyRule[] {
  const { sparkAccount } = settings;
  const role = prefixedName(SPARK_ROLE, settings);
  const verbs = ["get", "create", "patch"];
  const boundRoles = confinedRoleNames(settings);
  const bindRules = [
    allow(kinds.CLUSTER_ROLE, ["bind"], boundRoles),
    allow(kinds.ROLE_BINDING, [...verbs, "delete"], boundRoles),
  ];
  return [
    ...jobNamespaceRules(settings),
    ...(settings.confinedAccount ? bindRules : SECRET_RULES),
    allow(kinds.NAMESPACE, ["get", "list", "watch"]),
    ...(sparkAccount.create ? [allow(kinds.SERVICE_ACCOUNT, verbs, [sparkAccount.name])] : []),
    allow(kinds.ROLE, verbs, [role]),
    allow(kinds.ROLE_BINDING, verbs, [role]),
    // RBAC lets the operator grant only permissions that it has itself.
    ...sparkRules(sparkAccount),
  ];
}
