// An entry that names no namespace goes to the first job namespace. It must not move when the list is reordered or
// extended, because a moved history server gets an empty volume and a moved job runs again.
import * as pulumi from "@pulumi/pulumi";
import { isJobNamespace, type OperatorSettings } from "../../operator/api/install/settings";
import { InvalidInput } from "../../operator/api/invalid-input";
import { NAMESPACE } from "../../operator/api/kinds";
import { ignoreForbidden } from "../../operator/kube/api-error";
import { connect, type Connection } from "../../operator/kube/connect";
import { crossChecks } from "../config/cross-checks";
import { namespaceOf, unplacedEntriesOf } from "../config/entries";
import { operatorSettings } from "../config/operator-settings";
import { WARNING_PREFIX } from "../config/parse-stack-config";
import { stopProgram } from "../config/run-error";
import type { StackConfig } from "../config/schema";
import { readInstalledSettings, type InstalledSettings } from "./installed-settings";

/** The annotation on the settings ConfigMap that names the default namespace, if it is not the first in the list. */
export const DEFAULT_NAMESPACE_ANNOTATION = "sparkoperator.k8s.io/default-namespace";

export function defaultNamespaceIn({ annotations, settings }: InstalledSettings = {}): string | undefined {
  return annotations?.[DEFAULT_NAMESPACE_ANNOTATION] ?? (settings && namespaceOf(settings));
}

/** Returns the installed platform's default namespace while that is a job namespace, and otherwise the first one. */
async function readDefaultNamespace(connection: Connection, settings: OperatorSettings): Promise<string> {
  const { names, selector } = settings.jobNamespaces;
  const first = namespaceOf(settings);
  if (names.length < 2 && !selector) return first;
  const client = await connect(connection);
  const name = defaultNamespaceIn(await readInstalledSettings(client, settings).catch(ignoreForbidden));
  if (!name || name === first) return first;
  const live = selector && (await client.get(NAMESPACE, { name }).catch(ignoreForbidden));
  return isJobNamespace(settings, { name, labels: live?.metadata.labels }) ? name : first;
}

/**
 * Returns the default namespace as an Output that is always known. While the cluster is unknown it is the first job
 * namespace, because a preview shows a resource whose namespace is unknown as replaced.
 */
export function defaultNamespaceOf(
  subject: string,
  connection: pulumi.Output<Connection>,
  settings: OperatorSettings,
): pulumi.Output<string> {
  let isConnectionKnown = false;
  const read = connection.apply((known) => {
    isConnectionKnown = true;
    return readDefaultNamespace(known, settings).catch((error: unknown) => stopProgram(subject, error));
  });
  // Pulumi skips the callback for an unknown value. `isSecret` is its one public function that resolves in either case,
  // and it waits for the callback, whose result could be a secret.
  const known = pulumi
    .isSecret(read)
    .then(() => (isConnectionKnown ? pulumi.unsecret(read) : pulumi.output(namespaceOf(settings))));
  return pulumi.output(known).apply((name) => name);
}

/**
 * Returns a platform's `namespaceFor`, which reads the default namespace when the first entry needs it. If that is not
 * the first job namespace, or the first is only a guess, `onMismatch` is called once for each entry, before the entry is
 * placed.
 */
export function placeEntries(
  settings: OperatorSettings,
  readDefault: () => pulumi.Output<string>,
  onMismatch: (entry: string, namespace: string) => Promise<void>,
  isGuess = false,
): (entry: string) => pulumi.Output<string> {
  const placed = new Map<string, pulumi.Output<string>>();
  let installed: pulumi.Output<string> | undefined;
  return (entry) => {
    const check = async (namespace: string): Promise<string> => {
      if (isGuess || namespace !== namespaceOf(settings)) await onMismatch(entry, namespace);
      return namespace;
    };
    if (!placed.has(entry)) placed.set(entry, (installed ??= readDefault()).apply(check));
    return placed.get(entry)!;
  };
}

export function stayWarning(entry: string, namespace: string): string {
  return `${WARNING_PREFIX}${entry} names no namespace, and stays in ${namespace} although that is no longer first in jobNamespaces: set its namespace to "${namespace}"`;
}

/** Returns the config with the default namespace written into the entries that would otherwise move. */
export async function keepEntriesInPlace(config: StackConfig): Promise<StackConfig> {
  const kept = structuredClone(config);
  const unplaced = unplacedEntriesOf(kept);
  if (unplaced.length === 0) return config;
  const namespace = await readDefaultNamespace(config.cluster, operatorSettings(config));
  if (namespace === namespaceOf(config)) return config;
  for (const { path, entry } of unplaced) {
    entry.namespace = namespace;
    await pulumi.log.warn(stayWarning(path, namespace));
  }
  const problems = crossChecks(kept);
  if (problems.length > 0) throw new InvalidInput(problems);
  return kept;
}
