import type { KubeObject } from "../../operator/api/kinds";
import type { CertificateOptions } from "../config/certificate-schema";
import { CA_LIFETIME_DAYS, webhookNames, type WebhookHome } from "./webhook-names";

type CertManagerOptions = NonNullable<CertificateOptions["certManager"]>;

/** On a webhook configuration, has cert-manager keep its CA bundle. */
export function caInjection(home: WebhookHome): Record<string, string> {
  return { "cert-manager.io/inject-ca-from": `${home.namespace}/${webhookNames(home).service}` };
}

/** The webhook's Certificate and, without an issuer of the user's, a lasting authority, so that renewals fail no call. */
export function buildCertManagerObjects(home: WebhookHome, options: CertManagerOptions): KubeObject[] {
  const { service, dnsName, certManagerSecret } = webhookNames(home);
  const object = (kind: string, name: string, spec: object): KubeObject => ({
    apiVersion: "cert-manager.io/v1",
    kind,
    metadata: { name, namespace: home.namespace },
    spec,
  });
  const [root, authority] = [`${service}-root`, `${service}-ca`];
  const { issuerRef = { name: authority }, duration, renewBefore } = options;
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
    object("Certificate", authority, {
      isCA: true,
      commonName: "spark-operator-webhook-ca",
      secretName: authority,
      duration: `${CA_LIFETIME_DAYS * 24}h0m0s`,
      issuerRef: { name: root },
    }),
    object("Issuer", authority, { ca: { secretName: authority } }),
    server,
  ];
}
