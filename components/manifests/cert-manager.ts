import type { KubeObject } from "../../operator/api/kinds";
import type { CertificateOptions } from "../config/certificate-schema";
import { CA_LIFETIME_DAYS, webhookNames, type WebhookLocation } from "./webhook-names";

type CertManagerOptions = NonNullable<CertificateOptions["certManager"]>;

/** Returns the annotation that makes cert-manager maintain the CA bundle of a webhook configuration. */
export function caInjection(location: WebhookLocation): Record<string, string> {
  return { "cert-manager.io/inject-ca-from": `${location.namespace}/${webhookNames(location).service}` };
}

/**
 * Builds the webhook's Certificate. If the user names no issuer, also builds a long-lived CA, so that renewing the
 * serving certificate leaves the CA bundle unchanged and fails no admission call.
 */
export function buildCertManagerObjects(location: WebhookLocation, options: CertManagerOptions): KubeObject[] {
  const { service, dnsName, certManagerSecret } = webhookNames(location);
  const object = (kind: string, name: string, spec: object): KubeObject => ({
    apiVersion: "cert-manager.io/v1",
    kind,
    metadata: { name, namespace: location.namespace },
    spec,
  });
  const root = `${service}-root`;
  const ca = `${service}-ca`;
  const { issuerRef = { name: ca }, duration, renewBefore } = options;
  const server = object("Certificate", service, {
    secretName: certManagerSecret,
    dnsNames: [dnsName],
    issuerRef,
    duration,
    renewBefore,
  });
  if (options.issuerRef) return [server];
  return [
    object("Issuer", root, { selfSigned: {} }),
    object("Certificate", ca, {
      isCA: true,
      commonName: "spark-operator-webhook-ca",
      secretName: ca,
      duration: `${CA_LIFETIME_DAYS * 24}h0m0s`,
      issuerRef: { name: root },
    }),
    object("Issuer", ca, { ca: { secretName: ca } }),
    server,
  ];
}
