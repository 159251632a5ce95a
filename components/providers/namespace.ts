import type { V1Namespace } from "@kubernetes/client-node";
import type * as pulumi from "@pulumi/pulumi";
import { isDeepStrictEqual } from "node:util";
import { DEPLOYMENT, NAMESPACE, type Stored } from "../../operator/api/kinds";
import { asJson } from "../../operator/api/tree";
import { hasCode, isRefusal, messageOf } from "../../operator/kube/api-error";
import { connect, type Connection } from "../../operator/kube/connect";
import { DELETION_SECONDS, stuckReason } from "../../operator/kube/namespace-deletion";
import { waitUntil } from "../../operator/kube/wait-until";
import type { PodSecurityLevel } from "../config/team-schema";
import { POD_SECURITY_LABEL, type TeamQuota } from "../manifests/team";
import { currentStack } from "../preflight/stack-guard";
import { DynamicResource, type Inputs } from "./dynamic-resource";
import { restoreLevel, setLevel } from "./pod-security";
import { observeQuota, writeQuota } from "./team-quota";

const CREATED_BY = "sparkoperator.k8s.io/created-by-stack";

interface NamespaceInputs {
  readonly cluster: Connection;
  readonly name: string;
  /** The stack's name, with which it annotates a namespace that it creates. */
  readonly stack: string;
  /** Whether to keep the namespace on delete, because it holds users' workloads. */
  readonly keep: boolean;
  /** A team's limits. Deleting the resource leaves both in force, because pods may still run in the namespace. */
  readonly quota?: TeamQuota;
  readonly podSecurity?: PodSecurityLevel;
}

/**
 * Returns "hidden" if reading the namespace is forbidden. A team with only namespaced permissions cannot read Namespace
 * objects, so its namespaces are assumed to exist.
 */
async function lookUp({ cluster, name }: NamespaceInputs): Promise<Stored<V1Namespace> | "hidden" | undefined> {
  return (await connect(cluster)).get(NAMESPACE, { name }).catch((error: unknown) => {
    if (hasCode(error, 403)) return "hidden" as const;
    throw error;
  });
}

/** Waits for a namespace that is finishing its deletion, and throws as soon as it is stuck. */
async function waitForTermination({ cluster, name }: NamespaceInputs): Promise<void> {
  const client = await connect(cluster);
  let reason: string | undefined;
  // The margin lets the reason come before the bare timeout.
  await waitUntil(`the deletion of namespace ${name}`, DELETION_SECONDS + 10, async () => {
    const namespace = await client.get(NAMESPACE, { name });
    reason = namespace && stuckReason(namespace, Date.now());
    return namespace?.metadata.deletionTimestamp && !reason ? "it is terminating" : undefined;
  });
  if (reason) throw new Error(reason);
}

/** Returns a `.catch` handler that adds the config key to a denial by RBAC. */
function explainDenial({ name }: NamespaceInputs, key: "quota" | "podSecurity"): (error: unknown) => never {
  return (error) => {
    if (!hasCode(error, 403) || isRefusal(error)) throw error;
    const remedy = `teams.${name}.${key} needs a right that this identity lacks: grant it that, or remove the key`;
    throw new Error(`${remedy} (${messageOf(error)})`, { cause: error });
  };
}

async function writeLimits(news: NamespaceInputs, olds?: NamespaceInputs): Promise<void> {
  const { cluster, name, quota, podSecurity } = news;
  const client = await connect(cluster);
  if (podSecurity) await setLevel(client, name, podSecurity).catch(explainDenial(news, "podSecurity"));
  else if (olds?.podSecurity) await restoreLevel(client, name).catch(explainDenial(news, "podSecurity"));
  await writeQuota(client, name, quota, olds?.quota).catch(explainDenial(news, "quota"));
}

/** Returns the inputs with the live limits in place of the declared ones. */
async function observeLimits(props: NamespaceInputs): Promise<NamespaceInputs> {
  const { cluster, name, quota, podSecurity } = props;
  const client = await connect(cluster);
  const [namespace, live] = await Promise.all([
    podSecurity && client.get(NAMESPACE, { name }).catch(explainDenial(props, "podSecurity")),
    quota && observeQuota(client, name, quota).catch(explainDenial(props, "quota")),
  ]);
  const level = namespace?.metadata.labels?.[POD_SECURITY_LABEL] as PodSecurityLevel | undefined;
  return asJson({ ...props, quota: live, podSecurity: level });
}

export const namespaceProvider: pulumi.dynamic.ResourceProvider<NamespaceInputs, NamespaceInputs> = {
  // Pulumi compares the inputs, which would hide a change of the config that a hand edit has anticipated.
  diff(id, olds, news) {
    const isSame = olds.podSecurity === news.podSecurity && isDeepStrictEqual(olds.quota, news.quota);
    return Promise.resolve(isSame ? {} : { changes: true });
  },

  async create(inputs) {
    const { cluster, name, stack } = inputs;
    if ((await lookUp(inputs)) !== "hidden") {
      const client = await connect(cluster);
      await waitForTermination(inputs);
      const namespace = { metadata: { name, annotations: { [CREATED_BY]: stack } } };
      if (!(await client.get(NAMESPACE, { name }))) await client.create(NAMESPACE, namespace);
    }
    await writeLimits(inputs);
    return { id: name, outs: inputs };
  },

  async update(id, olds, news) {
    await writeLimits(news, olds);
    return { outs: news };
  },

  // The outputs keep the declared limits. The inputs report the live ones, which the next diff starts from.
  async read(id, props) {
    const namespace = await lookUp(props!);
    if (namespace !== "hidden" && (!namespace || namespace.metadata.deletionTimestamp)) return { id: "" };
    return (props!.quota ?? props!.podSecurity) ? { id, props, inputs: await observeLimits(props!) } : { id, props };
  },

  async delete(id, props) {
    if (props.keep) return;
    const client = await connect(props.cluster);
    const namespace = await lookUp(props);
    if (namespace === "hidden" || namespace?.metadata.annotations?.[CREATED_BY] !== props.stack) return;
    // Another install may have been deployed to the namespace since this stack created it.
    const deployments = await client.list(DEPLOYMENT, { namespace: id });
    if (deployments.some(({ metadata }) => !metadata.deletionTimestamp)) return;
    await client.delete(NAMESPACE, namespace.metadata);
    await waitForTermination(props);
  },
};

/**
 * Creates a namespace if it is missing. An existing namespace is never adopted or deleted, and gets nothing but a
 * team's limits.
 */
export class EnsuredNamespace extends DynamicResource {
  constructor(name: string, args: Inputs<Omit<NamespaceInputs, "stack">>, opts?: pulumi.CustomResourceOptions) {
    super("Namespace", name, { ...args, stack: currentStack() }, opts);
  }
}
