import { X509Certificate } from "node:crypto";
import { DAY_MS } from "../../api/duration";

export interface WebhookCertificateSpec {
  readonly namespace: string;
  readonly secretName: string;
  /** The name of both the mutating and the validating webhook configuration. */
  readonly configuration: string;
  readonly dnsName: string;
  readonly lifetimeDays: number;
}

/** Splits a chain or a CA bundle into its certificates, each in PEM form. */
export function splitPem(pem: string): string[] {
  return (pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? []).map((each) => `${each}\n`);
}

/** Returns whether any certificate in the chain was signed by a CA in the bundle. */
export function isSignedByOneOf(chain: string, bundle: string): boolean {
  const [issued, cas] = [chain, bundle].map((pem) => splitPem(pem).map((each) => new X509Certificate(each)));
  return issued!.some((certificate) => cas!.some(({ publicKey }) => certificate.verify(publicKey)));
}

/** A certificate is due for renewal in the last fifth of its lifetime. */
export function isRenewalDue(
  { notAfter, lifetimeDays }: { notAfter: string; lifetimeDays: number },
  now: number,
): boolean {
  return Date.parse(notAfter) - now < (lifetimeDays * DAY_MS) / 5;
}
