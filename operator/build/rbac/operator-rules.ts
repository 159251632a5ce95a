import type { V1PolicyRule } from "@kubernetes/client-node";
import { prefixedKind, prefixedName, type Prefixed } from "../../api/group-prefix";
import { SPARK_HISTORY_SERVER } from "../../api/history-server/kind";
import { S3_BUCKET, S3_CONNECTION } from "../../api/history-server/s3";
import { installName, type OperatorSettings } from "../../api/install/settings";
import * as kinds from "../../api/kinds";
import { SCHEDULED_APPLICATION } from "../../api/scheduled-application/kind";
import { SPARK_APPLICATION } from "../../api/spark-application/kind";
import { SPARK_CONNECT } from "../../api/spark-connect/kind";
import { groupKindsOf } from "../submission/gang-schedulers";
import { SPARK_ROLE, SPARK_RULES } from "./spark-account";

const KEEP = ["get", "list", "watch", "create", "patch", "delete"];

export function allow(kind: kinds.Kind, verbs: string[], resourceNames?: string[]): V1PolicyRule {
  return { apiGroups: [kinds.groupOf(kind)], resources: [kind.plural], verbs, resourceNames };
}

function allowStatus(kind: kinds.Kind): V1PolicyRule {
  return { ...allow(kind, ["update"]), resources: [`${kind.plural}/status`] };
}

/** What the operator does in its own namespace. */
export function leaseRules(install: Prefixed): V1PolicyRule[] {
  return [allow(kinds.LEASE, ["get", "update"], [installName(install)]), allow(kinds.LEASE, ["create"])];
}

/** What it does in a job namespace. */
export function jobRules(settings: OperatorSettings): V1PolicyRule[] {
  const { webhook } = settings;
  const own = (kind: kinds.Kind): kinds.Kind => prefixedKind(kind, settings);
  return [
    allow(own(SPARK_APPLICATION), ["get", "list", "watch", "create", "update", "delete"]),
    allowStatus(own(SPARK_APPLICATION)),
    allow(own(SPARK_CONNECT), ["get", "list", "watch"]),
    allowStatus(own(SPARK_CONNECT)),
    ...groupKindsOf(settings.batchSchedulers).map((kind) => allow(kind, ["get", "list", "create", "delete"])),
    allow(own(SCHEDULED_APPLICATION), ["get", "list", "watch"]),
    allowStatus(own(SCHEDULED_APPLICATION)),
    // Only ever as a dry run.
    allow(kinds.POD_TEMPLATE, ["create"]),
    ...(webhook?.resourceQuotaEnforcement ? [allow(kinds.RESOURCE_QUOTA, ["list"])] : []),
    allow(kinds.POD, ["get", "list", "watch", "create", "patch", "delete"]),
    // For the error that ended a driver.
    { ...allow(kinds.POD, ["get"]), resources: ["pods/log"] },
    allow(kinds.EVENT, ["list", "create"]),
    ...[kinds.CONFIG_MAP, kinds.VOLUME_CLAIM, kinds.DEPLOYMENT, kinds.DISRUPTION_BUDGET].map((kind) =>
      allow(kind, KEEP),
    ),
    // Release 1 updates routes too, and its replicas run on under these rules until an upgrade has replaced them.
    ...[kinds.SERVICE, kinds.INGRESS, kinds.HTTP_ROUTE].map((kind) => allow(kind, [...KEEP, "update"])),
    allow(own(SPARK_HISTORY_SERVER), ["get", "list", "watch"]),
    allowStatus(own(SPARK_HISTORY_SERVER)),
    ...[S3_BUCKET, S3_CONNECTION].map((kind) => allow(own(kind), ["get"])),
    // A history server's keys, and what to hide in an error. Secrets are reached by name, and never listed.
    allow(kinds.SECRET, ["get", "create", "patch", "delete"]),
  ];
}

/** What a namespace selector adds: finding the namespaces, and giving each the Spark account. */
export function selectorRules(settings: OperatorSettings): V1PolicyRule[] {
  const { sparkAccount } = settings;
  const role = prefixedName(SPARK_ROLE, settings);
  const verbs = ["get", "create", "patch"];
  return [
    allow(kinds.NAMESPACE, ["get", "list", "watch"]),
    ...(sparkAccount.create ? [allow(kinds.SERVICE_ACCOUNT, verbs, [sparkAccount.name])] : []),
    allow(kinds.ROLE, verbs, [role]),
    allow(kinds.ROLE_BINDING, verbs, [role]),
    // Kubernetes lets no one grant a right that they lack.
    ...SPARK_RULES,
  ];
}
