import { NAMESPACE } from "../api/kinds";
import { messageOf } from "./api-error";
import { KubeClient } from "./client";
import { HttpsTransport } from "./transport";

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
  client: KubeClient,
  { id, idNamespace: name = "kube-system" }: Connection,
): Promise<void> {
  if (!id) return;
  const found = (await client.get(NAMESPACE, { name }))?.metadata.uid ?? "none";
  if (found === id) return;
  throw new Error(
    `cluster.id: "${id}" is not the UID of ${name} in the cluster reached, which is ${found}: fix the context or the kubeconfig`,
  );
}

export async function clientFor({ context, kubeconfig }: Connection, groupPrefix?: string): Promise<KubeClient> {
  // The package is large, and many commands never connect, so it is loaded on demand.
  const { KubeConfig } = await import("@kubernetes/client-node");
  const config = new KubeConfig();
  try {
    if (kubeconfig) config.loadFromString(kubeconfig);
    else config.loadFromDefault();
  } catch (error) {
    // Keep only the first line, because the parser goes on to quote the kubeconfig, which may hold a credential.
    const source = kubeconfig ? "cluster.kubeconfig" : "the kubeconfig file";
    throw new Error(`${source} cannot be read as a kubeconfig (${messageOf(error).split("\n")[0]})`, { cause: error });
  }
  if (context) config.setCurrentContext(context);
  if (!config.getCurrentCluster()) {
    const known = config.getContexts().map(({ name }) => name);
    throw new Error(
      `cluster.context: "${config.getCurrentContext() ?? ""}" is not in the kubeconfig: use one of [${known.join(", ")}]`,
    );
  }
  return new KubeClient(new HttpsTransport(config), STACK_FIELD_MANAGER, groupPrefix);
}
