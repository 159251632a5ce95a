import * as pulumi from "@pulumi/pulumi";
import type { OperatorSettings } from "../operator/api/install/settings";
import { declareObject } from "./declare-object";
import { buildNetworkPolicies } from "./manifests/network-policies";
import { DriftGuard, type GuardedArgs } from "./providers/drift-guard";

export interface SparkNetworkPoliciesArgs extends GuardedArgs {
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
  constructor(
    name: string,
    { settings, from, connection }: SparkNetworkPoliciesArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    super("spark-operator:index:SparkNetworkPolicies", name, {}, opts);
    const policies = buildNetworkPolicies(settings, from);
    const dependsOn = Object.entries(policies).map(([id, policy]) =>
      declareObject(`${name}-${id}`, policy, settings, { parent: this }),
    );
    const guarded = { objects: Object.values(policies), groupPrefix: settings.groupPrefix };
    if (connection) new DriftGuard(`${name}-network-policies`, { ...guarded, connection }, { parent: this, dependsOn });
    this.registerOutputs();
  }
}
