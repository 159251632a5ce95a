import type { V1PolicyRule } from "@kubernetes/client-node";
import { prefixedKind } from "../../api/group-prefix";
import { SPARK_HISTORY_SERVER } from "../../api/history-server/kind";
import type { OperatorSettings } from "../../api/install/settings";
import { ACCESS_REVIEW, DEPLOYMENT, EVENT, NAMESPACE, POD } from "../../api/kinds";
import { SCHEDULED_APPLICATION } from "../../api/scheduled-application/kind";
import { SPARK_APPLICATION } from "../../api/spark-application/kind";
import { SPARK_CONNECT } from "../../api/spark-connect/kind";
import { SPARK_RUN } from "../../api/spark-run/kind";
import { SPARK_USAGE } from "../../api/spark-usage/kind";
import { allow, allowSubresource } from "./rules";

/** Returns the rules for what the portal reads on request, and so needs only in job namespaces. */
export function portalRequestRules({ ui }: OperatorSettings): V1PolicyRule[] {
  return [
    allow(POD, ["get", "list"]),
    allowSubresource(POD, "log", ["get"]),
    allow(EVENT, ["list"]),
    // The portal connects only to a pod of a history server's own Deployment.
    allow(DEPLOYMENT, ["get"]),
    // The API server answers a review, and stores nothing.
    ...(ui.portal?.uiDomain ? [allow(ACCESS_REVIEW, ["create"])] : []),
  ];
}

/** Returns what the stack grants in each job namespace or, with a selector, in the cluster. No rule reads a Secret. */
export function portalRules(settings: OperatorSettings): V1PolicyRule[] {
  const { runRecords, usageTotals, confinedAccount, jobNamespaces } = settings;
  const read = [SPARK_APPLICATION, ...(runRecords ? [SPARK_RUN] : [])];
  const listed = [SCHEDULED_APPLICATION, SPARK_CONNECT, SPARK_HISTORY_SERVER];
  return [
    ...read.map((kind) => allow(prefixedKind(kind, settings), ["get", "list", "watch"])),
    ...listed.map((kind) => allow(prefixedKind(kind, settings), ["list", "watch"])),
    ...(usageTotals ? [allow(prefixedKind(SPARK_USAGE, settings), ["list"])] : []),
    // A confined operator grants these in each job namespace, because a ClusterRoleBinding would cover all the others.
    ...(confinedAccount ? [] : portalRequestRules(settings)),
    ...(jobNamespaces.selector ? [allow(NAMESPACE, ["list", "watch"])] : []),
  ];
}
