import { NAMESPACE } from "../api/kinds";
import { KubeClient, type KubeReader } from "./client";
import { kubeconfigTransport } from "./kubeconfig-transport";

export const STACK_FIELD_MANAGER = "pulumi-spark-operator";

/** How a stack reaches its cluster. It is stored in Pulumi's state, so it must not hold a file path. */
export interface Connection {
  readonly context?: string;
  /** The content of a kubeconfig. If undefined, the default kubeconfig of the machine that runs Pulumi is used. */
  readonly kubeconfig?: string;
  /** The UID that `idNamespace` has in the intended cluster. */
  readonly id?: string;
  readonly idNamespace?: string;
}

/** Returns a client. If the connection has an ID, rejects unless the cluster reached has that ID. */
export async function connect(connection: Connection, groupPrefix?: string): Promise<KubeClient> {
  const client = await clientFor(connection, groupPrefix);
  await checkIdentity(client, connection);
  return client;
}

export async function checkIdentity(
  client: KubeReader,
  { id, idNamespace: name = "kube-system" }: Connection,
): Promise<void> {
  if (!id) return;
  const found = (await client.get(NAMESPACE, { name }))?.metadata.uid ?? "none";
  if (found === id) return;
  throw new Error(
    `cluster.id: "${id}" is not the UID of ${name} in the cluster reached, which is ${found}: fix the context or the kubeconfig`,
  );
}

export async function clientFor(connection: Connection, groupPrefix?: string): Promise<KubeClient> {
  return new KubeClient(await kubeconfigTransport(connection), STACK_FIELD_MANAGER, groupPrefix);
}
