import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { OperatorSettings } from "../operator/api/install/settings";
import { argsOf } from "./manifests/metadata";
import { buildNetworkPolicies } from "./manifests/network-policies";

export interface SparkNetworkPoliciesArgs {
  readonly settings: OperatorSettings;
  /** The namespaces of the ingress controller and of Prometheus. */
  readonly from: pulumi.Input<pulumi.Input<string>[]>;
}

/**
 * Keeps other pods from reaching a UI around the authentication on its route. Outbound traffic stays open.
 *
 * Advanced: `SparkPlatform` makes this part for you.
 */
export class SparkNetworkPolicies extends pulumi.ComponentResource {
  constructor(name: string, { settings, from }: SparkNetworkPoliciesArgs, opts?: pulumi.ComponentResourceOptions) {
    super("spark-operator:index:SparkNetworkPolicies", name, {}, opts);
    for (const [id, policy] of Object.entries(buildNetworkPolicies(settings, from))) {
      new k8s.networking.v1.NetworkPolicy(`${name}-${id}`, argsOf(policy, settings), { parent: this });
    }
    this.registerOutputs();
  }
}
