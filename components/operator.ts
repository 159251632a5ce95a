import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { basename } from "node:path/posix";
import { OPERATOR_NAME, SETTINGS_FILE } from "../operator/settings";
import type { PlatformConfig } from "./config/platform-schema";
import { installed, type Metadata } from "./manifests/metadata";
import {
  buildOperatorPod,
  BUNDLE_KEY,
  BUNDLE_SECRET_PREFIX,
  METRICS_PORT_NAME,
  OPERATOR_SELECTOR,
  type OperatorPodArgs,
} from "./manifests/operator-pod";
import { bundleOperator } from "./operator-bundle";

export interface SparkOperatorArgs extends Omit<OperatorPodArgs, "bundleSecret"> {
  /** In place of `options.image`, for an image that the program builds. */
  readonly image?: pulumi.Input<string>;
  /** In place of those in `settings`, for the Spark accounts that the operator makes. */
  readonly sparkAnnotations?: pulumi.Input<Record<string, string>>;
  readonly podMonitor?: PlatformConfig["metrics"]["podMonitor"];
}

/** The operator's Deployment, with its code and its settings. Done when its pods are ready. */
export class SparkOperator extends pulumi.ComponentResource {
  readonly deployment: k8s.apps.v1.Deployment;

  constructor(name: string, args: SparkOperatorArgs, opts?: pulumi.ComponentResourceOptions) {
    super("spark-operator:index:SparkOperator", name, {}, opts);
    const { settings, options } = args;
    const metadata = installed({ name: OPERATOR_NAME, namespace: settings.namespace });
    const { image = options.image, sparkAnnotations = settings.sparkAccount.annotations } = args;
    const bundle = image === undefined ? this.shipBundle(name, metadata) : undefined;
    const resolved = pulumi
      .output(sparkAnnotations)
      .apply((annotations) => ({ ...settings, sparkAccount: { ...settings.sparkAccount, annotations } }));
    const data = { [basename(SETTINGS_FILE)]: resolved.apply((each) => JSON.stringify(each, undefined, 2)) };
    const configMap = new k8s.core.v1.ConfigMap(name, { metadata, data }, { parent: this });
    const template = pulumi.all([resolved, image]).apply(([each, built]) =>
      buildOperatorPod({
        ...args,
        settings: each,
        options: { ...options, image: built },
        bundleSecret: bundle?.name,
      }),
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
          template,
        },
      },
      { parent: this, dependsOn: [configMap, lease, ...(bundle ? [bundle.secret] : [])] },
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

  /** Each version has its own Secret, so that old pods can still restart during an upgrade. */
  private shipBundle(prefix: string, metadata: Metadata): { name: string; secret: pulumi.Resource } {
    const { hash, gzipped } = bundleOperator();
    const name = `${BUNDLE_SECRET_PREFIX}${hash}`;
    const args = {
      metadata: { ...metadata, name },
      immutable: true,
      data: { [BUNDLE_KEY]: gzipped.toString("base64") },
    };
    return {
      name,
      secret: new k8s.core.v1.Secret(`${prefix}-bundle-${hash}`, args, { parent: this, ignoreChanges: ["data"] }),
    };
  }
}
