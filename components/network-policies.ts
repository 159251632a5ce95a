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
 * Creates NetworkPolicies that keep other pods from reaching a UI directly, which would bypass the authentication on
 * its route. Outbound traffic is not restricted.
 *
 * Advanced: `SparkPlatform` creates this component for you.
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
