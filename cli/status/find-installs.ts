// Finds the installs of a cluster with whatever rights the user has.
import { partOf } from "../../components/manifests/metadata";
import { installName, OPERATOR_NAME } from "../../operator/api/install/settings";
import { DEPLOYMENT, groupOf, LEASE, MUTATING_WEBHOOKS } from "../../operator/api/kinds";
import { selectorText } from "../../operator/api/label-selector";
import { SPARK_APPLICATION } from "../../operator/api/spark-application/kind";
import { ignoreForbidden } from "../../operator/kube/api-error";
import type { KubeClient } from "../../operator/kube/client";
import type { InstallIdentity } from "./check-install";

/** Returns one install, or each shard of one. What the user has given is taken as it is. */
export async function findInstalls(
  given: KubeClient,
  operatorNamespace: string | undefined,
): Promise<InstallIdentity[]> {
  const groupPrefix = given.groupPrefix ?? (await onlyGroupPrefix(given));
  const namespaces = operatorNamespace ? [operatorNamespace] : await namespacesOf(given.withGroupPrefix(groupPrefix));
  return (namespaces.length > 0 ? namespaces : [OPERATOR_NAME]).map((namespace) => ({ namespace, groupPrefix }));
}

/** Returns the prefix of the cluster's only install, if it has one. Every user may list the API groups. */
export async function onlyGroupPrefix(client: KubeClient): Promise<string | undefined> {
  const { groups } = await client.call<{ groups: { name: string }[] }>({ method: "GET", path: "/apis" });
  const plain = groupOf(SPARK_APPLICATION);
  if (groups.some(({ name }) => name === plain)) return undefined;
  const prefixes = groups.flatMap(({ name }) => (name.endsWith(`.${plain}`) ? name.slice(0, -plain.length - 1) : []));
  // An install without a prefix may have lost its CRDs.
  if (prefixes.length === 0 || (await namespacesOf(client)).length > 0) return undefined;
  if (prefixes.length === 1) return prefixes[0];
  throw new Error(`the cluster has several installs: give --group-prefix one of ${prefixes.join(", ")}`);
}

async function namespacesOf(client: KubeClient): Promise<string[]> {
  const name = installName(client);
  const selection = { labelSelector: selectorText(partOf(client)), fieldSelector: `metadata.name=${name}` };
  const [deployments, leases, configuration] = await Promise.all([
    client.list(DEPLOYMENT, selection).catch(ignoreForbidden),
    // The Lease outlasts a deleted Deployment.
    client.list(LEASE, selection).catch(ignoreForbidden),
    client.get(MUTATING_WEBHOOKS, { name }).catch(ignoreForbidden),
  ]);
  const listed = [...(deployments ?? []), ...(leases ?? [])].map(({ metadata }) => metadata.namespace);
  const called = configuration?.webhooks?.[0]?.clientConfig.service?.namespace;
  return [...new Set([...listed, ...(called ? [called] : [])])].sort();
}
