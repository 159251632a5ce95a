import type { V1ConfigMap } from "@kubernetes/client-node";
import { installName, type OperatorSettings } from "../../operator/api/install/settings";
import { CONFIG_MAP, DEPLOYMENT, type Stored } from "../../operator/api/kinds";
import type { KubeClient } from "../../operator/kube/client";
import { bundleOperator } from "../bundle/bundle";
import { operatorMetadata, SETTINGS_KEY, settingsMetadata } from "../manifests/operator";

export interface InstalledSettings {
  readonly annotations?: Record<string, string>;
  /** The settings, in the format of the version that wrote them. */
  readonly settings?: OperatorSettings;
}

export function parseSettings({ data }: Stored<V1ConfigMap>): OperatorSettings | undefined {
  try {
    const settings = JSON.parse(data![SETTINGS_KEY]!) as OperatorSettings;
    return Array.isArray(settings.jobNamespaces.names) ? settings : undefined;
  } catch {
    // The settings were corrupted by a manual edit, which the next `up` undoes.
    return undefined;
  }
}

/** Reads the settings of the operator that is in the cluster, by name, because the preview identity may not list. */
export async function readInstalledSettings(
  client: KubeClient,
  wanted: OperatorSettings,
): Promise<InstalledSettings | undefined> {
  const deployment = await client.get(DEPLOYMENT, operatorMetadata(wanted));
  const mounted = deployment?.spec?.template.spec?.volumes?.find(({ name }) => name === "settings")?.configMap?.name;
  // If the Deployment was deleted, the settings have this version's name, or the one that release 1 gave them.
  const names = mounted ? [mounted] : [settingsMetadata(wanted, bundleOperator().hash).name, installName(wanted)];
  for (const name of names) {
    const found = await client.get(CONFIG_MAP, { namespace: wanted.namespace, name });
    if (found) return { annotations: found.metadata.annotations, settings: parseSettings(found) };
  }
  return undefined;
}
