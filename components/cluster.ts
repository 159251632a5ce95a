import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { InvalidInput } from "../operator/api/invalid-input";
import { hasCode, messageOf } from "../operator/kubernetes/api-error";
import { connect, type Connection } from "./providers/connect";

const REACH_TIMEOUT_MS = 15_000;

export interface ClusterArgs {
  /** A context of `kubeconfig`, or of the kubeconfig where Pulumi runs. */
  readonly context?: pulumi.Input<string>;
  /** The content of a kubeconfig. It is stored as a secret. */
  readonly kubeconfig?: pulumi.Input<string>;
}

/** One connection, in the two forms that Kubernetes resources and dynamic resources need. */
export class Cluster {
  readonly provider: k8s.Provider;
  readonly connection: pulumi.Output<Connection>;

  constructor(name: string, { context, kubeconfig }: ClusterArgs, opts?: pulumi.ResourceOptions) {
    // Always an Output: for a plain undefined, the SDK would store this machine's $KUBECONFIG path in the state.
    const content = kubeconfig === undefined ? pulumi.output(undefined) : pulumi.secret(kubeconfig);
    this.connection = pulumi.output({ context, kubeconfig: content });
    this.provider = new k8s.Provider(
      name,
      {
        context,
        kubeconfig: content as pulumi.Output<string>,
        // Without a constant here, new credentials would replace every resource, the CRDs and their jobs included.
        clusterIdentifier: name,
        enableConfigMapMutable: true,
        enableSecretMutable: true,
      },
      opts,
    );
  }
}

/** Gives one message before anything is touched, where each resource would otherwise fail with its own. */
export async function checkReachable(connection: Connection): Promise<void> {
  const client = await connect(connection).catch((error: unknown) => {
    throw new InvalidInput([messageOf(error)]);
  });
  // Unlike /version, /api needs valid credentials.
  await client.call({ method: "GET", path: "/api", silenceLimitMs: REACH_TIMEOUT_MS }).catch((error: unknown) => {
    const key = connection.context ? `cluster.context: "${connection.context}"` : "cluster.kubeconfig";
    const remedy = hasCode(error, 401, 403)
      ? "log in again"
      : "check that the cluster is up and that kubectl reaches it";
    throw new InvalidInput([`${key} cannot be reached (${messageOf(error)}): ${remedy}`]);
  });
}
