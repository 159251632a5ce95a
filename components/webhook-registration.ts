import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { plainKind } from "../operator/api/kinds";
import { SPARK_APPLICATION } from "../operator/api/spark-application/kind";
import { OPERATOR_NAME } from "../operator/settings";
import type { Cluster } from "./cluster";
import { installed } from "./manifests/metadata";
import { OPERATOR_SELECTOR, WEBHOOK_PORT_NAME } from "./manifests/operator-pod";
import { buildWebhooks, WEBHOOK_SERVICE, type WebhookOptions } from "./manifests/webhooks";
import { AdmissionProbe } from "./providers/admission-probe";

export interface WebhookRegistrationArgs extends WebhookOptions {
  readonly cluster: Cluster;
  /** Changes with the serving certificate. */
  readonly certificateExpiry: pulumi.Input<string>;
}

/** Registers the webhook with the API server. Done when a call has gone through. Make it depend on the operator. */
export class WebhookRegistration extends pulumi.ComponentResource {
  constructor(name: string, args: WebhookRegistrationArgs, opts?: pulumi.ComponentResourceOptions) {
    super("spark-operator:index:WebhookRegistration", name, {}, opts);
    const { namespace, webhook } = args.settings;
    const service = new k8s.core.v1.Service(
      name,
      {
        // The probe below proves more than Pulumi's wait for endpoints, and sooner.
        metadata: installed({ name: WEBHOOK_SERVICE, namespace, annotations: { "pulumi.com/skipAwait": "true" } }),
        spec: { selector: OPERATOR_SELECTOR, ports: [{ name: "https", port: 443, targetPort: WEBHOOK_PORT_NAME }] },
      },
      { parent: this },
    );

    const { mutating, validating } = buildWebhooks(args);
    const metadata = installed({ name: OPERATOR_NAME });
    const child = { parent: this, dependsOn: service };
    const { MutatingWebhookConfiguration, ValidatingWebhookConfiguration } = k8s.admissionregistration.v1;
    const configurations = [
      new MutatingWebhookConfiguration(name, { metadata, webhooks: mutating }, child),
      new ValidatingWebhookConfiguration(name, { metadata, webhooks: validating }, child),
    ];

    new AdmissionProbe(
      name,
      {
        cluster: args.cluster.connection,
        kind: plainKind(SPARK_APPLICATION),
        namespace,
        port: webhook!.port,
        triggers: [args.certificateExpiry, ...[service, ...configurations].map((each) => each.metadata.uid)],
      },
      { parent: this },
    );
    this.registerOutputs();
  }
}
