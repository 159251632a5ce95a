// Converts the values for the operator, UI, metrics and webhook. Where two paths are listed, the second is chart 1.x's.
import { integer, numericText, settingsMap, text } from "../../operator/api/fields";
import type { Draft } from "./draft";
import { isChart1 } from "./jobs";
import { annotations, commaList, map, mapList, secretNames } from "./value-types";
import { isBlank } from "./values";

const CHART_WORKERS = 10;

export function convertOperator(draft: Draft): void {
  const { values } = draft;
  // Our pod does the work of both of the chart's Deployments. A count of 0 means that the release was stopped for the
  // migration, so it is not copied.
  const counts = [["controller.replicas", "replicaCount"], ["webhook.replicas"]];
  const replicas = Math.max(1, ...counts.map((sources) => values.take(sources, integer(0)) ?? 1));
  draft.offer("controller.replicas or webhook.replicas", "operator.replicas", replicas);
  const threads = ["controller.workers", "controllerThreads"];
  const workers = values.take(threads, integer(1));
  if (workers !== CHART_WORKERS) draft.offer(values.keyAmong(threads), "operator.workers", workers);
  draft.copy(["controller.logLevel"], "operator.logLevel", text);
  const placement = { resources: map, nodeSelector: settingsMap, tolerations: mapList, affinity: map };
  for (const [key, schema] of Object.entries({ ...placement, priorityClassName: text }))
    draft.copy<unknown>([`controller.${key}`, key], `operator.${key}`, schema);
  noteClusterRules(draft);
  convertPodMetadata(draft);
  convertOperatorAccount(draft);
}

/**
 * Some values hint at a cluster with strict admission rules. They only get a note, because we cannot tell which cluster
 * it is.
 */
function noteClusterRules({ values, notes }: Draft): void {
  const removed = ["controller.podSecurityContext", "controller.podSecurityContext.fsGroup"].find(
    (path) => values.peek(path) === null,
  );
  if (removed) notes.push(`${removed} is removed, as is usual on OpenShift: there, set common.assignedUserIds to true`);
  const source = values.keyAmong(["controller.priorityClassName", "priorityClassName"]);
  const priority = values.peek(source);
  if (typeof priority === "string" && priority.startsWith("system-"))
    notes.push(`${source} is a system class: on GKE, set operator.priorityQuota to true`);
}

function convertPodMetadata(draft: Draft): void {
  draft.copy(["image.pullSecrets", "imagePullSecrets"], "common.imagePullSecrets", secretNames);
  for (const [key, old] of Object.entries({ labels: "podLabels", annotations: "podAnnotations" })) {
    const sources = [`controller.${key}`, old];
    if (draft.copy(sources, `common.${key}`, settingsMap))
      draft.notes.push(`${draft.values.keyAmong(sources)} became common.${key}, which the stack's other pods get too`);
  }
}

function convertOperatorAccount(draft: Draft): void {
  const source = isChart1(draft.values) ? "serviceAccounts.sparkoperator" : "controller.serviceAccount";
  const name = draft.values.take([`${source}.name`], text);
  if (!draft.isOn([`${source}.create`], true)) {
    draft.offer(`${source}.name`, "serviceAccounts.operator", { name: name ?? "default", create: false });
    return draft.ignore(`${source}.annotations`);
  }
  draft.copy([`${source}.annotations`], "serviceAccounts.operator.annotations", annotations);
  if (name !== undefined)
    draft.notes.push(
      `${source}.name is left out, as \`helm uninstall\` deletes that account: set serviceAccounts.operator.name afterwards`,
    );
}

export function convertUi(draft: Draft): void {
  const service = ["controller.uiService.enable", "uiService.enable"];
  draft.offer(service[0]!, "ui.service", draft.isOn(service, true));
  if (!draft.isOn(["controller.uiIngress.enable"], isChart1(draft.values))) return draft.ignore("controller.uiIngress");
  draft.copy(["controller.uiIngress.urlFormat", "ingressUrlFormat"], "ui.urlFormat", text);
  draft.copy(["controller.uiIngress.ingressClassName"], "ui.ingressClassName", text);
  draft.copy(["controller.uiIngress.tls"], "ui.tls", mapList);
  draft.copy(["controller.uiIngress.annotations"], "ui.annotations", settingsMap);
}

export function convertMetrics(draft: Draft): void {
  const isOld = isChart1(draft.values);
  const [metrics, monitor] = isOld ? ["metrics", "podMonitor"] : ["prometheus.metrics", "prometheus.podMonitor"];
  if (!draft.isOn([`${metrics}.enable`], true)) {
    draft.offer(`${metrics}.enable`, "metrics.enabled", false);
    return draft.ignore(metrics, monitor);
  }
  draft.copy([`${metrics}.port`], "metrics.port", integer(1));
  draft.copy([`${metrics}.endpoint`], "metrics.path", text);
  draft.copy([`${metrics}.prefix`], "metrics.prefix", text);
  draft.copy([`${metrics}.labels`], "metrics.labels", commaList(text));
  if (!draft.isOn([`${monitor}.create`, `${monitor}.enable`], false)) return draft.ignore(monitor);
  const interval = draft.values.take([`${monitor}.podMetricsEndpoint.interval`], numericText) ?? "5s";
  draft.offer(monitor, "metrics.podMonitor", { interval });
  draft.copy([`${monitor}.labels`], "metrics.podMonitor.labels", settingsMap);
}

export function convertWebhook(draft: Draft): void {
  const quota = ["webhook.resourceQuotaEnforcement.enable", "resourceQuotaEnforcement.enable"];
  if (!draft.isOn(["webhook.enable"], true)) {
    draft.offer("webhook.enable", "webhook.enabled", false);
    return draft.ignore("webhook", "certManager", "resourceQuotaEnforcement");
  }
  draft.copy(["webhook.port"], "webhook.port", integer(1));
  draft.copy(["webhook.failurePolicy"], "webhook.failurePolicy", text);
  draft.offer(quota[0]!, "webhook.resourceQuotaEnforcement", draft.isOn(quota, false));
  if (!draft.isOn(["certManager.enable"], false)) return draft.ignore("certManager");
  const entries = Object.entries({ issuerRef: map, duration: text, renewBefore: text }).map(
    ([key, schema]) => [key, draft.values.take<unknown>([`certManager.${key}`], schema)] as const,
  );
  const certManager = Object.fromEntries(entries.filter(([, value]) => !isBlank(value)));
  draft.offer("certManager", "webhook.certificate", { certManager });
}
