import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { OperatorSettings } from "../operator/api/install/settings";
import { bundleOperator } from "./bundle/bundle";
import { argsOf, installed } from "./manifests/metadata";
import {
  buildBudget,
  buildDeployment,
  buildLease,
  buildPodMonitor,
  buildSettings,
  operatorMetadata,
  type PodMonitorOptions,
} from "./manifests/operator";
import { BUNDLE_KEY, bundleName, type OperatorPodArgs } from "./manifests/operator-pod";

export interface SparkOperatorArgs extends Omit<OperatorPodArgs, "bundle"> {
  /** In place of `options.image`, for an image that the program builds. */
  readonly image?: pulumi.Input<string>;
  /** In place of those in `settings`, for the Spark accounts that the operator makes. */
  readonly sparkAnnotations?: pulumi.Input<Record<string, string>>;
  readonly podMonitor?: PodMonitorOptions;
}

/** The operator's Deployment, with its code and its settings. Done when its pods are ready. */
export class SparkOperator extends pulumi.ComponentResource {
  readonly deployment: k8s.apps.v1.Deployment;

  constructor(name: string, args: SparkOperatorArgs, opts?: pulumi.ComponentResourceOptions) {
    super("spark-operator:index:SparkOperator", name, {}, opts);
    const { settings, options } = args;
    const child = { parent: this };
    const { image = options.image, sparkAnnotations = settings.sparkAccount.annotations } = args;
    const bundle = image === undefined ? this.shipBundle(name, settings) : undefined;
    const resolved = pulumi
      .output(sparkAnnotations)
      .apply((annotations) => ({ ...settings, sparkAccount: { ...settings.sparkAccount, annotations } }));
    const metadata = installed(operatorMetadata(settings), settings);
    const data = resolved.apply((each) => buildSettings(each).data as Record<string, string>);
    const dependsOn = [
      new k8s.core.v1.ConfigMap(name, { metadata, data }, child),
      new k8s.coordination.v1.Lease(name, argsOf(buildLease(settings), settings), child),
      ...(bundle ? [bundle.secret] : []),
    ];
    const spec = pulumi.all([resolved, image]).apply(([each, built]) => {
      const volume = bundle && { secret: { secretName: bundle.name } };
      const deployment = buildDeployment({
        ...args,
        settings: each,
        options: { ...options, image: built },
        bundle: volume,
      });
      return deployment.spec as k8s.types.input.apps.v1.DeploymentSpec;
    });
    this.deployment = new k8s.apps.v1.Deployment(name, { metadata, spec }, { ...child, dependsOn });

    const budget = buildBudget(settings, options.replicas);
    if (budget) new k8s.policy.v1.PodDisruptionBudget(name, argsOf(budget, settings), child);
    if (args.podMonitor) {
      const monitor = buildPodMonitor(settings, args.podMonitor);
      new k8s.apiextensions.CustomResource(
        name,
        { ...monitor, metadata: installed(monitor.metadata, settings) },
        child,
      );
    }
    this.registerOutputs();
  }

  /** Each version has its own Secret, so that old pods can still restart during an upgrade. */
  private shipBundle(prefix: string, settings: OperatorSettings): { name: string; secret: pulumi.Resource } {
    const { hash, gzipped } = bundleOperator();
    const name = bundleName(settings, hash);
    const args = {
      metadata: installed({ name, namespace: settings.namespace }, settings),
      immutable: true,
      data: { [BUNDLE_KEY]: gzipped.toString("base64") },
    };
    return {
      name,
      secret: new k8s.core.v1.Secret(`${prefix}-bundle-${hash}`, args, { parent: this, ignoreChanges: ["data"] }),
    };
  }
}
