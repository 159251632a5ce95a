import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { basename } from "node:path/posix";
import { OPERATOR_NAME, SETTINGS_FILE } from "../operator/settings";
import type { StackConfig } from "./config/schema";
import { installed } from "./manifests/metadata";
import {
  buildOperatorPod,
  BUNDLE_KEY,
  METRICS_PORT_NAME,
  OPERATOR_SELECTOR,
  type OperatorPodArgs,
} from "./manifests/operator-pod";
import { bundleOperator } from "./operator-bundle";

export interface SparkOperatorArgs extends Omit<OperatorPodArgs, "bundleSecret"> {
  readonly podMonitor?: StackConfig["metrics"]["podMonitor"];
}

/** The operator's Deployment, with its code and its settings. Done when its pods are ready. */
export class SparkOperator extends pulumi.ComponentResource {
  readonly deployment: k8s.apps.v1.Deployment;

  constructor(name: string, args: SparkOperatorArgs, opts?: pulumi.ComponentResourceOptions) {
    super("spark-operator:index:SparkOperator", name, {}, opts);
    const { settings, options } = args;
    const metadata = installed({ name: OPERATOR_NAME, namespace: settings.namespace });
    const { hash, gzipped } = bundleOperator();
    const bundleSecret = `${OPERATOR_NAME}-bundle-${hash}`;

    // Each version has its own Secret, so that old pods can still restart during an upgrade.
    const bundle = new k8s.core.v1.Secret(
      `${name}-bundle-${hash}`,
      {
        metadata: { ...metadata, name: bundleSecret },
        immutable: true,
        data: { [BUNDLE_KEY]: gzipped.toString("base64") },
      },
      { parent: this, ignoreChanges: ["data"] },
    );
    const configMap = new k8s.core.v1.ConfigMap(
      name,
      { metadata, data: { [basename(SETTINGS_FILE)]: JSON.stringify(settings, undefined, 2) } },
      { parent: this },
    );
    // The operator could make it, but destroy would then leave it behind in a namespace that is not ours to delete.
    const lease = new k8s.coordination.v1.Lease(name, { metadata }, { parent: this });

    this.deployment = new k8s.apps.v1.Deployment(
      name,
      {
        metadata,
        spec: {
          replicas: options.replicas,
          selector: { matchLabels: OPERATOR_SELECTOR },
          strategy: { type: "RollingUpdate", rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } },
          template: buildOperatorPod({ ...args, bundleSecret }),
        },
      },
      { parent: this, dependsOn: [bundle, configMap, lease] },
    );
    if (options.replicas > 1) {
      const spec = { maxUnavailable: 1, selector: { matchLabels: OPERATOR_SELECTOR } };
      new k8s.policy.v1.PodDisruptionBudget(name, { metadata, spec }, { parent: this });
    }
    if (args.podMonitor) {
      const { labels, interval } = args.podMonitor;
      const endpoint = { port: METRICS_PORT_NAME, path: settings.metrics!.path, interval };
      const monitor = {
        apiVersion: "monitoring.coreos.com/v1",
        kind: "PodMonitor",
        metadata: installed({ ...metadata, labels }),
        spec: { selector: { matchLabels: OPERATOR_SELECTOR }, podMetricsEndpoints: [endpoint] },
      };
      new k8s.apiextensions.CustomResource(name, monitor, { parent: this });
    }
    this.registerOutputs();
  }
}
