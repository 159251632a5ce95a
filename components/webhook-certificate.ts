import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { installed } from "./manifests/metadata";
import { WEBHOOK_SERVICE } from "./manifests/webhooks";
import { Certificate } from "./providers/certificate";

// Long, because only `pulumi up` renews, and a quiet cluster may see none for years.
const AUTHORITY_DAYS = 50 * 365;
const SERVER_DAYS = 10 * 365;

export interface WebhookCertificateArgs {
  readonly namespace: string;
}

/** The webhook's certificate in a Secret. The key of its authority never leaves the stack's state. */
export class WebhookCertificate extends pulumi.ComponentResource {
  readonly secretName = `${WEBHOOK_SERVICE}-certificate`;
  /** The authority's certificate in base64, as webhook configurations take it. */
  readonly caBundle: pulumi.Output<string>;
  readonly notAfter: pulumi.Output<string>;

  constructor(name: string, { namespace }: WebhookCertificateArgs, opts?: pulumi.ComponentResourceOptions) {
    super("spark-operator:index:WebhookCertificate", name, {}, opts);
    const child = { parent: this };
    const authority = new Certificate(
      `${name}-ca`,
      { commonName: `${WEBHOOK_SERVICE}-ca`, lifetimeDays: AUTHORITY_DAYS },
      child,
    );
    const server = new Certificate(
      `${name}-server`,
      {
        commonName: WEBHOOK_SERVICE,
        dnsNames: [`${WEBHOOK_SERVICE}.${namespace}.svc`],
        lifetimeDays: SERVER_DAYS,
        issuer: pulumi.secret({ certificate: authority.certificate, privateKey: authority.privateKey }),
      },
      child,
    );
    new k8s.core.v1.Secret(
      name,
      {
        metadata: installed({ name: this.secretName, namespace }),
        type: "kubernetes.io/tls",
        data: { "tls.crt": server.certificate.apply(btoa), "tls.key": server.privateKey.apply(btoa) },
      },
      child,
    );
    this.caBundle = authority.certificate.apply(btoa);
    this.notAfter = server.notAfter;
    this.registerOutputs({ notAfter: this.notAfter });
  }
}
