import { X509Certificate } from "node:crypto";

/** Splits a chain or a CA bundle into its certificates, each in PEM form. */
export function splitPem(pem: string): string[] {
  return (pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? []).map((each) => `${each}\n`);
}

/** Returns whether any certificate in the chain was signed by a CA in the bundle. */
export function isSignedByOneOf(chain: string, bundle: string): boolean {
  const [issued, cas] = [chain, bundle].map((pem) => splitPem(pem).map((each) => new X509Certificate(each)));
  return issued!.some((certificate) => cas!.some(({ publicKey }) => certificate.verify(publicKey)));
}
