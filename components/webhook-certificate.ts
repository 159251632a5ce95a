import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { Connection } from "../operator/kube/connect";
import { certificateSchema, FIRST_CA, type CertificateOptions } from "./config/certificate-schema";
import { stopProgram } from "./config/run-error";
import { declareObject } from "./declare-object";
import { buildCertManagerObjects } from "./manifests/cert-manager";
import { installMetadata } from "./manifests/metadata";
import { CA_LIFETIME_DAYS, webhookNames, type WebhookLocation } from "./manifests/webhook-names";
import { readUserCertificate } from "./preflight/own-certificate";
import { Certificate } from "./providers/certificate";

export interface WebhookCertificateArgs extends WebhookLocation {
  /** See `webhook.certificate` in docs/reference/stack-config.md. */
  readonly options?: Partial<CertificateOptions>;
  /** Required with `options.secretName`, to read and check that Secret. */
  readonly connection?: pulumi.Input<Connection>;
}

type Source = Pick<WebhookCertificate, "caBundle" | "notAfter">;

/**
 * Provides the webhook's certificate in a Secret. The stack, cert-manager or the user issues the certificate.
 *
 * Advanced: `SparkPlatform` creates this component for you.
 */
export class WebhookCertificate extends pulumi.ComponentResource {
  readonly secretName: string;
  /** The CA certificates in base64, as webhook configurations take them. Absent with cert-manager. */
  readonly caBundle?: pulumi.Output<string>;
  readonly notAfter?: pulumi.Output<string>;

  constructor(
    private readonly prefix: string,
    private readonly args: WebhookCertificateArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    super("spark-operator:index:WebhookCertificate", prefix, {}, opts);
    const options = certificateSchema.parse(args.options ?? {});
    const { certManager, secretName, caBundle } = options;
    const { secret, certManagerSecret } = webhookNames(args);
    this.secretName = secretName ?? (certManager ? certManagerSecret : secret);
    if (certManager) this.askCertManager(certManager);
    else
      ({ caBundle: this.caBundle, notAfter: this.notAfter } = secretName
        ? this.readOwn(caBundle)
        : this.issue(options));
    this.registerOutputs({ notAfter: this.notAfter });
  }

  /** Issues the CAs and the serving certificate. The CAs' private keys never leave the stack's state. */
  private issue({ authorities: names, lifetimeDays }: CertificateOptions): Source {
    const { prefix, args } = this;
    const child = { parent: this };
    const cas = names.map((name) => {
      const suffix = name === FIRST_CA ? "ca" : `ca-${name}`;
      const request = { commonName: `spark-operator-webhook-${suffix}`, lifetimeDays: CA_LIFETIME_DAYS };
      return new Certificate(`${prefix}-${suffix}`, request, child);
    });
    const { service: commonName, dnsName } = webhookNames(args);
    const issuer = pulumi.secret({ certificate: cas[0]!.certificate, privateKey: cas[0]!.privateKey });
    const server = new Certificate(
      `${prefix}-server`,
      { commonName, dnsNames: [dnsName], lifetimeDays, issuer },
      child,
    );
    new k8s.core.v1.Secret(
      prefix,
      {
        metadata: installMetadata(
          { name: this.secretName, namespace: args.namespace },
          { groupPrefix: args.groupPrefix },
        ),
        type: "kubernetes.io/tls",
        data: { "tls.crt": server.certificate.apply(btoa), "tls.key": server.privateKey.apply(btoa) },
      },
      child,
    );
    // The certificates are sorted, so that changing which CA signs does not change the bundle.
    const caBundle = pulumi.all(cas.map(({ certificate }) => certificate)).apply((all) => btoa(all.sort().join("")));
    return { caBundle, notAfter: server.notAfter };
  }

  private readOwn(given: string | undefined): Source {
    const read = pulumi
      .output(this.args.connection!)
      .apply((connection) =>
        readUserCertificate(connection, this.args, { secretName: this.secretName, caBundle: given }).catch(
          (error: unknown) => stopProgram(this.prefix, error),
        ),
      );
    const { caBundle, notAfter } = pulumi.unsecret(read);
    return { caBundle: caBundle.apply(btoa), notAfter };
  }

  private askCertManager(options: NonNullable<CertificateOptions["certManager"]>): void {
    const install = { groupPrefix: this.args.groupPrefix };
    for (const object of buildCertManagerObjects(this.args, options))
      declareObject(`${this.prefix}-${object.metadata.name}`, object, install, { parent: this });
  }
}
