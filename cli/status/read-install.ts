import type { V1Deployment } from "@kubernetes/client-node";
import { partOf } from "../../components/manifests/metadata";
import { SETTINGS_LABELS } from "../../components/manifests/operator";
import { parseSettings } from "../../components/preflight/installed-settings";
import { installName, type OperatorSettings } from "../../operator/api/install/settings";
import { CONFIG_MAP, DEPLOYMENT, LEASE, type Stored } from "../../operator/api/kinds";
import { selectorText } from "../../operator/api/label-selector";
import { newestFirst } from "../../operator/api/object-status";
import { hasCode, ignoreForbidden } from "../../operator/kube/api-error";
import type { KubeClient } from "../../operator/kube/client";

/** What every check needs to know about an install. */
export interface Install {
  /** It has the install's group prefix. */
  readonly client: KubeClient;
  /** The name and namespace of the operator's Deployment and Lease. */
  readonly ref: { readonly name: string; readonly namespace: string };
  readonly deployment?: Stored<V1Deployment>;
  /** In the format of the installed version. Undefined if they are gone, corrupted or forbidden. */
  readonly settings?: OperatorSettings;
  /** The error with which reading the Deployment or the settings was forbidden. */
  readonly denial?: unknown;
}

/** Returns undefined if the namespace has no trace of an operator. Throws if the cluster does not answer. */
export async function readInstall(client: KubeClient, namespace: string): Promise<Install | undefined> {
  const ref = { name: installName(client), namespace };
  let deployment: Stored<V1Deployment> | undefined;
  try {
    deployment = await client.get(DEPLOYMENT, ref);
    if (deployment) return { client, ref, deployment, settings: await mountedSettings(client, deployment) };
    const settings = await leftSettings(client, namespace);
    return settings || (await client.get(LEASE, ref).catch(ignoreForbidden)) ? { client, ref, settings } : undefined;
  } catch (denial) {
    if (!hasCode(denial, 403)) throw denial;
    return { client, ref, deployment, denial };
  }
}

async function mountedSettings(
  client: KubeClient,
  { metadata: { namespace }, spec }: Stored<V1Deployment>,
): Promise<OperatorSettings | undefined> {
  const name = spec!.template.spec!.volumes?.find((volume) => volume.name === "settings")?.configMap?.name;
  const configMap = name && (await client.get(CONFIG_MAP, { namespace, name }));
  return configMap ? parseSettings(configMap) : undefined;
}

/** Finds the settings of an operator whose Deployment has been deleted. */
async function leftSettings(client: KubeClient, namespace: string): Promise<OperatorSettings | undefined> {
  const labelSelector = selectorText({ ...partOf(client), ...SETTINGS_LABELS });
  const [newest] = newestFirst(
    (await client.list(CONFIG_MAP, { namespace, labelSelector }).catch(ignoreForbidden)) ?? [],
  );
  return newest && parseSettings(newest);
}
