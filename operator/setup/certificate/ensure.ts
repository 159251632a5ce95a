// How an install without Pulumi keeps its webhook's certificate. No authority's key is stored: each issue has its own.
import { createPrivateKey, X509Certificate } from "node:crypto";
import { MUTATING_WEBHOOKS, objectOf, SECRET, VALIDATING_WEBHOOKS } from "../../api/kinds";
import { isSignedByOneOf, splitPem } from "../../build/certificates/inspect";
import { isRenewalDue, issueCertificate, type WebhookCertificateTerms } from "../../build/certificates/issue";
import type { KubeClient } from "../../kube/client";

type Files = Record<"ca.crt" | "tls.crt" | "tls.key", string>;

export function isFitToServe(
  files: Partial<Files>,
  { dnsName, lifetimeDays }: WebhookCertificateTerms,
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

async function issueFiles({ dnsName, lifetimeDays }: WebhookCertificateTerms): Promise<Files> {
  const issuer = await issueCertificate({ commonName: `spark-operator-webhook-ca-${Date.now()}`, lifetimeDays });
  const server = await issueCertificate({
    commonName: "spark-operator-webhook",
    dnsNames: [dnsName],
    lifetimeDays,
    issuer,
  });
  return { "ca.crt": issuer.certificate, "tls.crt": server.certificate, "tls.key": server.privateKey };
}

/** The authority before it stays trusted, as the pods serve its certificate for up to a minute more. */
async function trust(client: KubeClient, name: string, authority: string): Promise<void> {
  for (const kind of [MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS]) {
    const configuration = await client.get(kind, { name });
    if (!configuration) throw new Error(`${kind.kind} ${name} does not exist yet`);
    const webhooks = configuration.webhooks!.map((hook) => {
      const trusted = new Set([authority, ...splitPem(atob(hook.clientConfig.caBundle ?? ""))]);
      return { ...hook, clientConfig: { ...hook.clientConfig, caBundle: btoa([...trusted].slice(0, 2).join("")) } };
    });
    const updated = { ...configuration, webhooks };
    await client.replace(kind, updated);
  }
}

/** Safe to repeat. Says whether it had to issue a certificate. */
export async function ensureWebhookCertificate(client: KubeClient, terms: WebhookCertificateTerms): Promise<boolean> {
  const metadata = { namespace: terms.namespace, name: terms.secretName };
  const stored = Object.entries((await client.get(SECRET, metadata))?.data ?? {});
  const present: Partial<Files> = Object.fromEntries(stored.map(([key, value]) => [key, atob(value)]));
  const isFit = isFitToServe(present, terms, Date.now());
  const files = isFit ? (present as Files) : await issueFiles(terms);
  await trust(client, terms.configuration, files["ca.crt"]);
  const data = Object.fromEntries(Object.entries(files).map(([key, value]) => [key, btoa(value)]));
  if (!isFit) await client.apply(SECRET, objectOf(SECRET, metadata, { data }));
  return !isFit;
}
