import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { type Connection } from "../operator/kube/connect";
import { stopProgram } from "./config/run-error";
import { checkCluster } from "./preflight/check-cluster";

export interface ClusterArgs {
  /** A context of `kubeconfig`, or of the kubeconfig where Pulumi runs. */
  readonly context?: pulumi.Input<string>;
  /** The content of a kubeconfig, such as the output of a cluster that the program has just made. Kept secret. */
  readonly kubeconfig?: pulumi.Input<string>;
  /** The UID of `idNamespace`. With it, nothing is changed in any other cluster. */
  readonly id?: pulumi.Input<string>;
  /** Default kube-system. */
  readonly idNamespace?: pulumi.Input<string>;
}

/** Refuses by throwing InvalidInput. */
export type ClusterCheck = (connection: Connection) => Promise<void>;

/** One connection, in the two forms that Kubernetes resources and dynamic resources need. */
export class Cluster {
  /** For a program's own Kubernetes resources too. */
  readonly provider: k8s.Provider;
  readonly connection: pulumi.Output<Connection>;
  /** For `dependsOn`: holds a resource back until the cluster has passed its checks. */
  readonly checked: pulumi.Output<pulumi.Resource[]>;

  constructor(name: string, args: ClusterArgs, opts?: pulumi.ResourceOptions, check?: ClusterCheck) {
    const { context, kubeconfig, id, idNamespace } = args;
    if (context === undefined && kubeconfig === undefined) {
      throw new pulumi.RunError(
        `${name}: cluster needs a context or a kubeconfig, as the current context is never assumed`,
      );
    }
    // Always an Output: for a plain undefined, the SDK would store this machine's $KUBECONFIG path in the state.
    const content = kubeconfig === undefined ? pulumi.output(undefined) : pulumi.secret(kubeconfig);
    this.connection = pulumi.output({ context, kubeconfig: content, id, idNamespace });
    const checks = [...(id === undefined ? [] : [checkCluster]), ...(check ? [check] : [])];
    this.checked = pulumi.unsecret(this.connection.apply((known) => runChecks(name, known, checks)));
    this.provider = new k8s.Provider(
      name,
      {
        context,
        kubeconfig: content as pulumi.Output<string>,
        // Without a constant identifier, new credentials would replace every resource, the CRDs and their jobs included.
        clusterIdentifier: name,
        enableConfigMapMutable: true,
        enableSecretMutable: true,
        // From 4.29, the plugin would otherwise fail to create what exists already: the CRDs and accounts that a
        // destroy has kept, and Kubeflow's. Earlier versions always adopt them, and do not know the option.
        ...{ upsertExistingObjects: true },
      },
      pulumi.mergeOptions(opts, { dependsOn: this.checked }),
    );
  }
}

async function runChecks(name: string, connection: Connection, checks: ClusterCheck[]): Promise<pulumi.Resource[]> {
  try {
    for (const check of checks) await check(connection);
    return [];
  } catch (error) {
    return stopProgram(name, error);
  }
}
