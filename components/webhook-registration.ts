import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { contentHash } from "../operator/api/content-hash";
import { plainKind } from "../operator/api/kinds";
import { SPARK_APPLICATION } from "../operator/api/spark-application/kind";
import type { Cluster } from "./cluster";
import { argsOf } from "./manifests/metadata";
import { buildWebhookConfigurations, buildWebhookService, type WebhookOptions } from "./manifests/webhooks";
import { AdmissionProbe } from "./providers/admission-probe";

export interface WebhookRegistrationArgs extends WebhookOptions {
  readonly cluster: Cluster;
  /** The serving certificate's expiry. A change, which means a new certificate, repeats the admission probe. */
  readonly certificateExpiry?: pulumi.Input<string>;
  /** How long to wait for the API server to reach the webhook. Default 120. */
  readonly timeoutSeconds?: number;
}

/**
 * Registers the webhook, and waits until the API server has called it. Make this resource depend on the operator.
 *
 * Advanced: `SparkPlatform` creates this component for you.
 */
export class WebhookRegistration extends pulumi.ComponentResource {
  constructor(name: string, args: WebhookRegistrationArgs, opts?: pulumi.ComponentResourceOptions) {
    super("spark-operator:index:WebhookRegistration", name, {}, opts);
    const { settings, certificateExpiry = "", caBundle = "", timeoutSeconds = 120 } = args;
    const { metadata, ...body } = buildWebhookService(settings);
    // Pulumi's wait for endpoints is skipped, because the admission probe below checks more and finishes sooner.
    const unawaited = { ...body, metadata: { ...metadata, annotations: { "pulumi.com/skipAwait": "true" } } };
    const service = new k8s.core.v1.Service(name, argsOf(unawaited, settings), { parent: this });

    const [mutating, validating] = buildWebhookConfigurations(args);
    const child = { parent: this, dependsOn: service };
    const { MutatingWebhookConfiguration, ValidatingWebhookConfiguration } = k8s.admissionregistration.v1;
    const configurations = [
      new MutatingWebhookConfiguration(name, argsOf(mutating, settings), child),
      new ValidatingWebhookConfiguration(name, argsOf(validating, settings), child),
    ];

    new AdmissionProbe(
      name,
      {
        cluster: args.cluster.connection,
        groupPrefix: settings.groupPrefix,
        kind: plainKind(SPARK_APPLICATION),
        namespace: settings.namespace,
        port: settings.webhook!.port,
        timeoutSeconds,
        triggers: [
          certificateExpiry,
          pulumi.output(caBundle).apply(contentHash),
          ...[service, ...configurations].map((each) => each.metadata.uid),
        ],
      },
      { parent: this },
    );
    this.registerOutputs();
  }
}
