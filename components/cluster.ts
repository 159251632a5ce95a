import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { type Connection } from "../operator/kube/connect";
import { stopProgram } from "./config/run-error";
import { checkCluster } from "./preflight/check-cluster";

export interface ClusterArgs {
  /** A context of `kubeconfig`, or of the kubeconfig where Pulumi runs. */
  readonly context?: pulumi.Input<string>;
  /**
   * The content of a kubeconfig, such as the output of a cluster that the program creates. It is stored as a secret.
   */
  readonly kubeconfig?: pulumi.Input<string>;
  /** The UID of the namespace `idNamespace`. If it is set, nothing is changed in a cluster where the UID differs. */
  readonly id?: pulumi.Input<string>;
  /** The namespace whose UID identifies the cluster. Default kube-system. */
  readonly idNamespace?: pulumi.Input<string>;
}

/** A preflight check, which rejects the cluster by throwing InvalidInput. */
export type ClusterCheck = (connection: Connection) => Promise<void>;

/** A connection to one cluster: a provider for Kubernetes resources, and plain inputs for dynamic resources. */
export class Cluster {
  /** The Kubernetes provider, which a program may also use for its own resources. */
  readonly provider: k8s.Provider;
  readonly connection: pulumi.Output<Connection>;
  /** Pass this as `dependsOn` to delay a resource until the cluster has passed its checks. */
  readonly checked: pulumi.Output<pulumi.Resource[]>;

  constructor(name: string, args: ClusterArgs, opts?: pulumi.ResourceOptions, check?: ClusterCheck) {
    const { context, kubeconfig, id, idNamespace } = args;
    if (context === undefined && kubeconfig === undefined) {
      throw new pulumi.RunError(
        `${name}: cluster needs a context or a kubeconfig, as the current context is never assumed`,
      );
    }
    // This is always an Output, because for a plain undefined the SDK would store the local $KUBECONFIG path in the
    // state.
    const content = kubeconfig === undefined ? pulumi.output(undefined) : pulumi.secret(kubeconfig);
    this.connection = pulumi.output({ context, kubeconfig: content, id, idNamespace });
    const checks = [...(id === undefined ? [] : [checkCluster]), ...(check ? [check] : [])];
    this.checked = pulumi.unsecret(this.connection.apply((known) => runChecks(name, known, checks)));
    this.provider = new k8s.Provider(
      name,
      {
        context,
        kubeconfig: content as pulumi.Output<string>,
        // Without a constant identifier, new credentials would replace every resource, including the CRDs and so all
        // applications.
        clusterIdentifier: name,
        enableConfigMapMutable: true,
        enableSecretMutable: true,
        // Without this option, provider 4.29 and later fails on objects that already exist, such as Kubeflow's CRDs or
        // the CRDs and accounts that a destroy kept. Earlier versions ignore the option and always adopt them.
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
