import { installName, isJobNamespace, type OperatorSettings } from "../../operator/api/install/settings";
import { InvalidInput } from "../../operator/api/invalid-input";
import { CONFIG_MAP, NAMESPACE } from "../../operator/api/kinds";
import { selectorText } from "../../operator/api/label-selector";
import { ignoreForbidden } from "../../operator/kube/api-error";
import type { KubeClient } from "../../operator/kube/client";
import { newestFirst } from "../../operator/api/object-status";
import { partOf } from "../manifests/metadata";
import { SETTINGS_KEY, SETTINGS_LABELS } from "../manifests/operator";
import { jobNamespacesAmong, namespacesText } from "./kubeflow/conflicts";

/**
 * Reads the settings of the other shards. An install with our namespace or our shard name is this same install, before
 * a rename or a move.
 */
async function readOtherShards(client: KubeClient, own: OperatorSettings): Promise<OperatorSettings[]> {
  const selections = [
    { labelSelector: selectorText({ ...partOf(own), ...SETTINGS_LABELS }) },
    // Release 1 named the settings ConfigMap after the install, and did not give it the component label.
    { labelSelector: selectorText(partOf(own)), fieldSelector: `metadata.name=${installName(own)}` },
  ];
  const lists = await Promise.all(selections.map((each) => client.list(CONFIG_MAP, each).catch(ignoreForbidden)));
  const configMaps = lists
    .flatMap((list) => list ?? [])
    .filter(({ metadata, data }) => metadata.namespace !== own.namespace && data?.[SETTINGS_KEY]);
  // `kubectl apply` of a rendered install leaves the settings of earlier versions behind.
  return Object.values(Object.groupBy(configMaps, ({ metadata }) => metadata.namespace))
    .map((versions) => newestFirst(versions!)[0]!)
    .map(({ data }) => JSON.parse(data![SETTINGS_KEY]!) as OperatorSettings)
    .filter(({ shard }) => shard !== own.shard);
}

/** Throws InvalidInput if another shard serves one of the job namespaces, as far as this identity can see. */
export async function checkNoSharedNamespace(client: KubeClient, settings: OperatorSettings): Promise<void> {
  const others = await readOtherShards(client, settings);
  if (others.length === 0) return;
  const existing = (await client.list(NAMESPACE, {}).catch(ignoreForbidden)) ?? [];
  const ours = jobNamespacesAmong(
    settings,
    existing.map(({ metadata }) => metadata),
  );
  const problems = others.flatMap((other) => {
    const shared = ours.filter((namespace) => isJobNamespace(other, namespace)).map(({ name }) => name);
    if (shared.length === 0) return [];
    return {
      message: `the operator in ${other.namespace} serves ${namespacesText(shared)} already: narrow jobNamespaces or teams here, or in that operator's stack first`,
    };
  });
  if (problems.length > 0) throw new InvalidInput(problems);
}
