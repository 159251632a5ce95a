// Maintains the webhook's certificate in an install without Pulumi. The CA's key is never stored, so each new
// certificate gets a new CA.
import { createPrivateKey, X509Certificate } from "node:crypto";
import { MUTATING_WEBHOOKS, objectOf, SECRET, VALIDATING_WEBHOOKS } from "../../api/kinds";
import { isRenewalDue, isSignedByOneOf, splitPem, type WebhookCertificateSpec } from "../../core/certificates";
import { issueCertificate } from "../../kube/issue-certificate";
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
 * Returns the two CAs to trust: the new one, and the one whose certificate the pods serve for up to another minute. That
 * is the stored CA, if any. The bundle's first CA may be left from a run that failed before it stored its certificate.
 */
export function nextCaBundle(ca: string, storedCa: string | undefined, bundle: string): string {
  return [...new Set([ca, ...splitPem(storedCa ?? ""), ...splitPem(bundle)])].slice(0, 2).join("");
}

async function updateCaBundles(client: KubeClient, name: string, next: (bundle: string) => string): Promise<void> {
  for (const kind of [MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS]) {
    const configuration = await client.get(kind, { name });
    if (!configuration) throw new Error(`${kind.kind} ${name} does not exist yet`);
    const webhooks = configuration.webhooks!.map((hook) => {
      const caBundle = btoa(next(atob(hook.clientConfig.caBundle ?? "")));
      return { ...hook, clientConfig: { ...hook.clientConfig, caBundle } };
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
  await updateCaBundles(client, terms.configuration, (bundle) =>
    nextCaBundle(files["ca.crt"], present["ca.crt"], bundle),
  );
  const data = Object.fromEntries(Object.entries(files).map(([key, value]) => [key, btoa(value)]));
  if (!isUsable) await client.apply(SECRET, objectOf(SECRET, metadata, { data }));
  return !isUsable;
}
