import { X509Certificate } from "node:crypto";

/** Each certificate of a chain or a bundle, in PEM form. */
export function splitPem(pem: string): string[] {
  return (pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? []).map((each) => `${each}\n`);
}

/** Whether some certificate of the chain was signed by an authority of the bundle. */
export function isSignedByOneOf(chain: string, bundle: string): boolean {
  const [issued, authorities] = [chain, bundle].map((pem) => splitPem(pem).map((each) => new X509Certificate(each)));
  return issued!.some((certificate) => authorities!.some(({ publicKey }) => certificate.verify(publicKey)));
}
