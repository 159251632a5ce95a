import * as pulumi from "@pulumi/pulumi";
import { clusterScopedName, installName, type OperatorSettings } from "../../operator/api/install/settings";
import { InvalidInput } from "../../operator/api/invalid-input";
import { DEPLOYMENT, MUTATING_WEBHOOKS } from "../../operator/api/kinds";
import { hasCode, ignoreForbidden } from "../../operator/kube/api-error";
import type { KubeClient } from "../../operator/kube/client";

/** The annotation on the operator's Deployment that names the stack which installed it. */
export const STACK_ANNOTATION = "sparkoperator.k8s.io/stack";

export function currentStack(): string {
  return `${pulumi.getProject()}/${pulumi.getStack()}`;
}

/** Returns our namespace, and that of any install whose webhook configuration has the same name as ours. */
async function contestedNamespaces(client: KubeClient, settings: OperatorSettings): Promise<Set<string>> {
  const name = clusterScopedName(settings);
  const registered = settings.webhook && (await client.get(MUTATING_WEBHOOKS, { name }).catch(ignoreForbidden));
  return new Set([
    settings.namespace,
    registered?.webhooks?.[0]?.clientConfig.service?.namespace ?? settings.namespace,
  ]);
}

/**
 * Throws InvalidInput if the install would overwrite another stack's. An operator without the annotation was installed
 * by release 1 or with Kustomize, and is adopted.
 */
export async function checkNoOtherStack(
  client: KubeClient,
  settings: OperatorSettings,
  adoptFrom: string | undefined,
): Promise<void> {
  for (const namespace of await contestedNamespaces(client, settings)) {
    const deployment = await client.get(DEPLOYMENT, { namespace, name: installName(settings) }).catch(async (error) => {
      if (!hasCode(error, 403)) throw error;
      await pulumi.log.warn(
        `This identity may not read Deployments in ${namespace}, so another stack's operator there could go unnoticed`,
      );
    });
    const owner = deployment?.metadata.annotations?.[STACK_ANNOTATION];
    if (!owner || [currentStack(), adoptFrom].includes(owner)) continue;
    const remedy = `give this stack its own namespace and operator.shard, or set operator.adoptFrom to "${owner}"`;
    throw new InvalidInput([{ message: `the operator in ${namespace} belongs to the stack ${owner}: ${remedy}` }]);
  }
}
