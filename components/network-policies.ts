import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { LABELS } from "../operator/api/labels";
import { OPERATOR_NAME, type OperatorSettings } from "../operator/settings";
import { installed } from "./manifests/metadata";
import { METRICS_PORT_NAME, OPERATOR_SELECTOR, WEBHOOK_PORT_NAME } from "./manifests/operator-pod";

type PolicySpec = k8s.types.input.networking.v1.NetworkPolicySpec;

export interface SparkNetworkPoliciesArgs {
  readonly settings: OperatorSettings;
  /** The namespaces of the ingress controller and of Prometheus. */
  readonly from: pulumi.Input<pulumi.Input<string>[]>;
}

/** Keeps other pods from reaching a UI around the authentication on its route. Outbound traffic stays open. */
export class SparkNetworkPolicies extends pulumi.ComponentResource {
  constructor(name: string, { settings, from }: SparkNetworkPoliciesArgs, opts?: pulumi.ComponentResourceOptions) {
    super("spark-operator:index:SparkNetworkPolicies", name, {}, opts);
    const policy = (namespace: string, suffix: string, spec: PolicySpec): void => {
      const metadata = installed({ name: `${OPERATOR_NAME}-${suffix}`, namespace });
      new k8s.networking.v1.NetworkPolicy(
        `${name}-${namespace}-${suffix}`,
        { metadata, spec: { policyTypes: ["Ingress"], ...spec } },
        { parent: this },
      );
    };
    const trusted = {
      namespaceSelector: { matchExpressions: [{ key: "kubernetes.io/metadata.name", operator: "In", values: from }] },
    };
    const jobPods = { matchLabels: { [LABELS.launched]: "true" } };
    const serverPods = { matchExpressions: [{ key: LABELS.historyServer, operator: "Exists" }] };

    policy(settings.namespace, "operator", {
      podSelector: { matchLabels: OPERATOR_SELECTOR },
      // A policy has no portable way to name the API server, so the webhook's port is open to all.
      ingress: [{ ports: [{ port: WEBHOOK_PORT_NAME }] }, { from: [trusted], ports: [{ port: METRICS_PORT_NAME }] }],
    });
    for (const namespace of settings.jobNamespaces.names) {
      policy(namespace, "jobs", { podSelector: jobPods, ingress: [{ from: [{ podSelector: jobPods }, trusted] }] });
      policy(namespace, "history", { podSelector: serverPods, ingress: [{ from: [trusted] }] });
    }
    this.registerOutputs();
  }
}
