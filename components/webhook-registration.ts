import * as pulumi from "@pulumi/pulumi";
import { contentHash } from "../operator/api/content-hash";
import { plainKind } from "../operator/api/kinds";
import { SPARK_APPLICATION } from "../operator/api/spark-application/kind";
import type { Cluster } from "./cluster";
import { declareObject, withAwaitRule } from "./declare-object";
import { webhookPart } from "./manifests/install";
import type { WebhookOptions } from "./manifests/webhooks";
import { AdmissionProbe } from "./providers/admission-probe";
import { DriftGuard } from "./providers/drift-guard";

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
    const part = webhookPart(args);
    const service = declareObject(name, part.service, settings, { parent: this });
    const guarded = {
      connection: args.cluster.connection,
      objects: [withAwaitRule(part.service)],
      groupPrefix: settings.groupPrefix,
    };
    const guard = new DriftGuard(`${name}-webhook-service`, guarded, { parent: this, dependsOn: service });
    const configurations = part.configurations.map((object) =>
      declareObject(name, object, settings, { parent: this, dependsOn: service }),
    );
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
      { parent: this, dependsOn: guard },
    );
    this.registerOutputs();
  }
}
