// Converts the job namespaces, the drivers' service account and the batch schedulers, which running drivers and
// existing manifests depend on.
import { text } from "../../operator/api/fields";
import { VOLCANO, YUNIKORN } from "../../operator/core/submission";
import type { Draft } from "./draft";
import { annotations, commaList, namespaceOrAll, selector } from "./value-types";
import { CHART_NAME, type Values } from "./values";

const CHART_1_KEYS = (
  "sparkJobNamespace sparkJobNamespaces serviceAccounts replicaCount controllerThreads ingressUrlFormat uiService " +
  "resyncInterval metrics podMonitor batchScheduler resourceQuotaEnforcement leaderElection labelSelectorFilter"
).split(" ");

/** Returns whether the values are for chart 1.x. Chart 2.x moved nearly every key, and changed some defaults. */
export function isChart1({ tree }: Values): boolean {
  return !["controller", "spark", "prometheus"].some((key) => key in tree) && CHART_1_KEYS.some((key) => key in tree);
}

function listedNamespaces(values: Values): { source: string; listed: string[] } {
  const sources = isChart1(values) ? ["sparkJobNamespaces", "sparkJobNamespace"] : ["spark.jobNamespaces"];
  const source = values.keyAmong(sources);
  const byDefault = values.peek(source) === undefined && !isChart1(values) ? ["default"] : [];
  return { source, listed: values.take(sources, commaList(namespaceOrAll)) ?? byDefault };
}

export function convertNamespaces(draft: Draft): void {
  const { values } = draft;
  const { source, listed } = listedNamespaces(values);
  const selected = values.take(["spark.jobNamespaceSelector"], selector);
  const names = [...new Set(listed)].filter((name) => name !== "");
  const isAll = listed.includes("") || (listed.length === 0 && !selected);
  if (!isAll && !selected) return draft.require(source, "jobNamespaces", names);

  const both = { ...(names.length > 0 && { names }), selector: isAll ? {} : selected };
  draft.require(source, "jobNamespaces", isAll && names.length === 0 ? "all" : both);
  draft.notes.push(
    `${isAll ? source : "spark.jobNamespaceSelector"} no longer reaches kube-* or the operator's own namespace: if jobs run there, add it to jobNamespaces.names`,
  );
}

/** Returns the chart's full name, which starts the name of every object in the release. */
function fullName(values: Values, release: string): string {
  const name = values.take(["nameOverride"], text) ?? CHART_NAME;
  const whole = values.take(["fullnameOverride"], text) ?? (release.includes(name) ? release : `${release}-${name}`);
  return whole.slice(0, 63).replace(/-$/, "");
}

export function convertSparkAccount(draft: Draft, release: string | undefined): void {
  const { values } = draft;
  const source = isChart1(values) ? "serviceAccounts.spark" : "spark.serviceAccount";
  const nameUnder = (each: string): string => {
    const stem = fullName(values, each);
    return `${isChart1(values) ? each : stem}-spark`;
  };
  const derived = nameUnder(release ?? CHART_NAME);
  const create = draft.isOn([`${source}.create`], true);
  const given = values.take([`${source}.name`], text) ?? (create ? undefined : "default");
  draft.require(`${source}.name`, "serviceAccounts.spark.name", given ?? derived);
  draft.offer(`${source}.create`, "serviceAccounts.spark.create", create);
  if (create) draft.copy([`${source}.annotations`], "serviceAccounts.spark.annotations", annotations);
  else draft.ignore(`${source}.annotations`);
  if (release === undefined && given === undefined && derived !== nameUnder("other"))
    draft.notes.push(
      `The drivers' service account is ${derived} only if the release is ${CHART_NAME}: otherwise pass --release`,
    );
}

export function convertSchedulers(draft: Draft): void {
  const source = isChart1(draft.values) ? "batchScheduler" : "controller.batchScheduler";
  if (!draft.isOn([`${source}.enable`], false)) return draft.ignore(source);
  const names = draft.values.take([`${source}.kubeSchedulerNames`], commaList(text)) ?? [];
  draft.offer(source, "batchSchedulers", [...new Set([VOLCANO, YUNIKORN, ...names])]);
  draft.copy([`${source}.default`], "applicationDefaults.all.batchScheduler", text);
}
