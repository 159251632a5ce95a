import { prefixedName, type Prefixed } from "../group-prefix";
import { matchesSelector, type LabelSelector } from "../label-selector";
import type { UiSettings } from "../routing";
import type { ApplicationDefaults } from "./application-defaults";
import type { PodDefaults } from "./pod-defaults";

export const OPERATOR_NAME = "spark-operator";
export const HEALTH_PORT = 8081;
export const SETTINGS_FILE = "/etc/spark-operator/settings/settings.json";
export const CERTIFICATE_DIRECTORY = "/etc/spark-operator/certificate";

/** The name of most objects of an install. */
export function installName(install: Prefixed): string {
  return prefixedName(OPERATOR_NAME, install);
}

/** The name of its cluster-scoped objects. Shards serve the same API groups, each from a namespace of its own. */
export function clusterScopedName(settings: Pick<OperatorSettings, "groupPrefix" | "shard">): string {
  return settings.shard ? `${installName(settings)}-shard-${settings.shard}` : installName(settings);
}

/** The namespaces listed by name, and those that the selector matches. An empty selector matches all. */
export interface JobNamespaces {
  readonly names: string[];
  readonly selector?: LabelSelector;
}

export interface AccountSettings {
  readonly name: string;
  /** False where the service account exists already. It still gets its role. */
  readonly create: boolean;
  readonly annotations: Record<string, string>;
}

export interface MetricsSettings {
  readonly port: number;
  readonly path: string;
  readonly prefix: string;
  /** Labels of applications to copy to their metrics. */
  readonly labels: string[];
}

/** What the stack tells the operator. The two ship together, so the operator trusts it. */
export interface OperatorSettings extends Prefixed {
  readonly namespace: string;
  readonly shard?: string;
  readonly jobNamespaces: JobNamespaces;
  readonly sparkAccount: AccountSettings;
  readonly logLevel: string;
  readonly workers: number;
  readonly resyncSeconds: number;
  readonly webhook?: { readonly port: number; readonly resourceQuotaEnforcement: boolean };
  readonly metrics?: MetricsSettings;
  readonly ui: UiSettings;
  readonly common: PodDefaults;
  readonly batchSchedulers: string[];
  readonly applicationDefaults?: ApplicationDefaults;
  /** Namespaces whose history servers may collect the event logs of other namespaces. */
  readonly logCollectorNamespaces: string[];
}

/** Whoever may create an application may use any service account beside it, so powerful namespaces must be named. */
export function isJobNamespace(
  settings: Pick<OperatorSettings, "namespace" | "jobNamespaces">,
  { name, labels }: { name: string; labels?: Record<string, string> },
): boolean {
  const { names, selector } = settings.jobNamespaces;
  if (names.includes(name)) return true;
  if (!selector || name === settings.namespace || name.startsWith("kube-")) return false;
  return matchesSelector(selector, labels);
}
