// Maintains the webhook's certificate in an install without Pulumi. The CA's key is never stored, so each new
// certificate gets a new CA.
import { createPrivateKey, X509Certificate } from "node:crypto";
import { MUTATING_WEBHOOKS, objectOf, SECRET, VALIDATING_WEBHOOKS } from "../../api/kinds";
import { isSignedByOneOf, splitPem } from "../../build/certificates/inspect";
import { isRenewalDue, issueCertificate, type WebhookCertificateSpec } from "../../build/certificates/issue";
import type { KubeClient } from "../../kube/client";

type Files = Record<"ca.crt" | "tls.crt" | "tls.key", string>;

export function isUsableCertificate(
  files: Partial<Files>,
  { dnsName, lifetimeDays }: WebhookCertificateSpec,
  now: number,
): boolean {
  try {
    const certificate = new X509Certificate(files["tls.crt"]!);
    return (
      certificate.checkHost(dnsName) !== undefined &&
      certificate.checkPrivateKey(createPrivateKey(files["tls.key"]!)) &&
      isSignedByOneOf(files["tls.crt"]!, files["ca.crt"]!) &&
      !isRenewalDue({ notAfter: certificate.validToDate.toISOString(), lifetimeDays }, now)
    );
  } catch {
    return false;
  }
}

async function issueFiles({ dnsName, lifetimeDays }: WebhookCertificateSpec): Promise<Files> {
  const issuer = await issueCertificate({ commonName: `spark-operator-webhook-ca-${Date.now()}`, lifetimeDays });
  const server = await issueCertificate({
    commonName: "spark-operator-webhook",
    dnsNames: [dnsName],
    lifetimeDays,
    issuer,
  });
  return { "ca.crt": issuer.certificate, "tls.crt": server.certificate, "tls.key": server.privateKey };
}

/**
 * Adds the CA to both webhook configurations. The previous CA stays in the bundle, because the pods serve the old
 * certificate for up to another minute.
 */
async function addToCaBundles(client: KubeClient, name: string, ca: string): Promise<void> {
  for (const kind of [MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS]) {
    const configuration = await client.get(kind, { name });
    if (!configuration) throw new Error(`${kind.kind} ${name} does not exist yet`);
    const webhooks = configuration.webhooks!.map((hook) => {
      const trusted = new Set([ca, ...splitPem(atob(hook.clientConfig.caBundle ?? ""))]);
      return { ...hook, clientConfig: { ...hook.clientConfig, caBundle: btoa([...trusted].slice(0, 2).join("")) } };
    });
    const updated = { ...configuration, webhooks };
    await client.replace(kind, updated);
  }
}

/** Issues a certificate unless the stored one is usable, and returns whether it issued one. It is safe to repeat. */
export async function ensureWebhookCertificate(client: KubeClient, terms: WebhookCertificateSpec): Promise<boolean> {
  const metadata = { namespace: terms.namespace, name: terms.secretName };
  const stored = Object.entries((await client.get(SECRET, metadata))?.data ?? {});
  const present: Partial<Files> = Object.fromEntries(stored.map(([key, value]) => [key, atob(value)]));
  const isUsable = isUsableCertificate(present, terms, Date.now());
  const files = isUsable ? (present as Files) : await issueFiles(terms);
  await addToCaBundles(client, terms.configuration, files["ca.crt"]);
  const data = Object.fromEntries(Object.entries(files).map(([key, value]) => [key, btoa(value)]));
  if (!isUsable) await client.apply(SECRET, objectOf(SECRET, metadata, { data }));
  return !isUsable;
}
