import type { V1Namespace } from "@kubernetes/client-node";
import type * as pulumi from "@pulumi/pulumi";
import { DEPLOYMENT, NAMESPACE, type Stored } from "../../operator/api/kinds";
import { hasCode } from "../../operator/kube/api-error";
import { connect, type Connection } from "../../operator/kube/connect";
import { waitUntil } from "../../operator/kube/wait-until";
import { currentStack } from "../preflight/stack-guard";
import { DynamicResource, type Inputs } from "./dynamic-resource";

const CREATED_BY = "sparkoperator.k8s.io/created-by-stack";
const TERMINATION_TIMEOUT_SECONDS = 300;

interface NamespaceInputs {
  readonly cluster: Connection;
  readonly name: string;
  /** The stack's name, with which it annotates a namespace that it creates. */
  readonly stack: string;
  /** Whether to keep the namespace on delete, because it holds users' workloads. */
  readonly keep: boolean;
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

async function waitForTermination({ cluster, name }: NamespaceInputs): Promise<void> {
  const client = await connect(cluster);
  await waitUntil(`the deletion of namespace ${name}`, TERMINATION_TIMEOUT_SECONDS, async () => {
    const namespace = await client.get(NAMESPACE, { name });
    if (!namespace?.metadata.deletionTimestamp) return undefined;
    return namespace.status?.conditions?.find(({ status }) => status === "True")?.message ?? "it is terminating";
  });
}

export const namespaceProvider: pulumi.dynamic.ResourceProvider<NamespaceInputs, NamespaceInputs> = {
  async create(inputs) {
    const { cluster, name, stack } = inputs;
    if ((await lookUp(inputs)) === "hidden") return { id: name, outs: inputs };
    const client = await connect(cluster);
    await waitForTermination(inputs);
    const namespace = { metadata: { name, annotations: { [CREATED_BY]: stack } } };
    if (!(await client.get(NAMESPACE, { name }))) await client.create(NAMESPACE, namespace);
    return { id: name, outs: inputs };
  },

  update: (id, olds, news) => Promise.resolve({ outs: news }),

  async read(id, props) {
    const namespace = await lookUp(props!);
    return namespace === "hidden" || (namespace && !namespace.metadata.deletionTimestamp) ? { id, props } : { id: "" };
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
 * Creates a namespace if it is missing. An existing namespace is used as it is, and is never adopted, changed or
 * deleted.
 */
export class EnsuredNamespace extends DynamicResource {
  constructor(name: string, args: Inputs<Omit<NamespaceInputs, "stack">>, opts?: pulumi.CustomResourceOptions) {
    super("Namespace", name, { ...args, stack: currentStack() }, opts);
  }
}
