// Finds Kubeflow's operator among a cluster's objects, and the namespaces in which it would conflict with ours.
import type { V1Container, V1Deployment } from "@kubernetes/client-node";
import type { JobNamespaces } from "../../../operator/api/install/options";
import { isJobNamespace, type OperatorSettings } from "../../../operator/api/install/settings";
import type { Stored, StoredMeta } from "../../../operator/api/kinds";
import { matchesSelector, type LabelSelector } from "../../../operator/api/label-selector";
import { NAMESPACE_NAME_LABEL } from "../../../operator/api/labels";
import { parseSelectorText } from "./selector-text";

const MAX_NAMES_SHOWN = 5;
/** Matches the webhook names of Kubeflow's chart 2.x, and the two names of chart 1.x. */
const WEBHOOK_NAME = /^((mutate|validate)-[-\w]+|webhook|quotaenforcer)\.sparkoperator\.k8s\.io$/;

export interface Namespace {
  readonly name: string;
  readonly labels?: Record<string, string>;
}

export interface WebhookConfiguration {
  readonly metadata: StoredMeta;
  readonly webhooks?: readonly { readonly name: string; readonly namespaceSelector?: LabelSelector }[];
}

export interface KubeflowComponent {
  readonly title: string;
  /** The component acts in every namespace that any of these scopes matches. */
  readonly scopes: readonly JobNamespaces[];
  readonly harm: string;
  readonly remedy: string;
}

const wordsOf = ({ command = [], args = [] }: V1Container): string[] => [...command, ...args];

/**
 * Returns every value of a flag. Chart 1.x writes flags with one dash. Chart 2.x writes two, and leaves quotes around
 * an empty value.
 */
function flagValues(words: readonly string[], name: string): string[] {
  return words.flatMap((word, index) => {
    const match = new RegExp(`^--?${name}(?:=(.*))?$`).exec(word);
    return match ? [(match[1] ?? words[index + 1] ?? "").replaceAll('"', "")] : [];
  });
}

/**
 * Recognises Kubeflow's controller by its flags, because names and images can be overridden. The name and image are
 * consulted only when the command line has no distinctive flags.
 */
function isController(container: V1Container): boolean {
  const words = wordsOf(container);
  const has = (flag: string): boolean => flagValues(words, flag).length > 0;
  if (has("controller-threads") && (has("enable-ui-service") || has("ingress-url-format"))) return true;
  const startsController = has("logtostderr") || words.join(" ").includes("controller start");
  return startsController && /spark-?operator/.test(`${container.name} ${container.image}`);
}

function scopeOf(container: V1Container): JobNamespaces {
  const words = wordsOf(container);
  const names = flagValues(words, "namespaces?").flatMap((list) => list.split(",").map((name) => name.trim()));
  const text = flagValues(words, "namespace-selector").at(-1);
  if (names.includes("") || (names.length === 0 && !text)) return { names: [], selector: {} };
  // A selector that cannot be parsed is assumed to match every namespace.
  return { names, selector: text ? (parseSelectorText(text) ?? {}) : undefined };
}

export function hasReplicas({ spec, status }: Stored<V1Deployment>): boolean {
  return (spec?.replicas ?? 1) > 0 || (status?.replicas ?? 0) > 0;
}

export function controllerContainers({ spec }: Stored<V1Deployment>): V1Container[] {
  return (spec?.template.spec?.containers ?? []).filter(isController);
}

export function findKubeflowControllers(deployments: readonly Stored<V1Deployment>[]): KubeflowComponent[] {
  return deployments.filter(hasReplicas).flatMap((deployment) => {
    const { metadata } = deployment;
    const containers = controllerContainers(deployment);
    if (containers.length === 0) return [];
    return {
      title: `Kubeflow's controller (Deployment ${metadata.namespace}/${metadata.name})`,
      scopes: containers.map(scopeOf),
      harm: "both operators would submit each application",
      remedy: "narrow the chart's spark.jobNamespaces and spark.jobNamespaceSelector, or uninstall it",
    };
  });
}

export function findKubeflowWebhooks(
  kind: string,
  configurations: readonly WebhookConfiguration[],
): KubeflowComponent[] {
  return configurations.flatMap(({ metadata, webhooks = [] }) => {
    const entries = webhooks.filter(({ name }) => WEBHOOK_NAME.test(name));
    if (entries.length === 0) return [];
    return {
      title: `Kubeflow's webhook (${kind} ${metadata.name})`,
      scopes: entries.map(({ namespaceSelector = {} }) => ({ names: [], selector: namespaceSelector })),
      harm: "it would patch pods a second time, or block them once it is gone",
      remedy: "list only other namespaces in the chart's spark.jobNamespaces, or delete it if the chart is uninstalled",
    };
  });
}

/** Returns our job namespaces: the existing ones, and the listed ones that `up` would create. */
export function jobNamespacesAmong(settings: OperatorSettings, existing: readonly Namespace[]): Namespace[] {
  const known = new Set(existing.map(({ name }) => name));
  const missing = settings.jobNamespaces.names.filter((name) => !known.has(name));
  return [...existing, ...missing.map((name) => ({ name, labels: { [NAMESPACE_NAME_LABEL]: name } }))].filter(
    (namespace) => isJobNamespace(settings, namespace),
  );
}

/**
 * Returns a hypothetical namespace with just the labels that the selector requires, so that a conflict is found before
 * any real namespace has those labels.
 */
function futureNamespace({ matchLabels, matchExpressions = [] }: LabelSelector): Namespace {
  const wanted = matchExpressions.filter(({ operator }) => operator === "In" || operator === "Exists");
  const labels = Object.fromEntries(wanted.map(({ key, values }) => [key, values?.[0] ?? ""]));
  return { name: "", labels: { ...labels, ...matchLabels } };
}

function covers({ scopes }: KubeflowComponent, { name, labels }: Namespace): boolean {
  return scopes.some(({ names, selector }) => names.includes(name) || (selector && matchesSelector(selector, labels)));
}

function describeOverlap(
  component: KubeflowComponent,
  ours: readonly Namespace[],
  selector?: LabelSelector,
): string | undefined {
  const names = ours.filter((namespace) => covers(component, namespace)).map(({ name }) => name);
  if (names.length === 0)
    return selector && covers(component, futureNamespace(selector))
      ? "any namespace that jobNamespaces selects"
      : undefined;
  return namespacesText(names);
}

export function namesText(names: readonly string[]): string {
  const more = names.length > MAX_NAMES_SHOWN ? ` and ${names.length - MAX_NAMES_SHOWN} more` : "";
  return names.slice(0, MAX_NAMES_SHOWN).join(", ") + more;
}

export function namespacesText(names: readonly string[]): string {
  return `the job namespace${names.length > 1 ? "s" : ""} ${namesText(names)}`;
}

/** Returns one problem for each Kubeflow component that covers any of our job namespaces. */
export function findOverlaps(
  conflicts: readonly KubeflowComponent[],
  ours: readonly Namespace[],
  selector?: LabelSelector,
): string[] {
  return conflicts.flatMap((component) => {
    const place = describeOverlap(component, ours, selector);
    return place
      ? `${component.title} covers ${place}, so ${component.harm}: ${component.remedy} (see docs/take-over.md)`
      : [];
  });
}
