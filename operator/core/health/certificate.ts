import { createPrivateKey, X509Certificate } from "node:crypto";
import { DAY_MS } from "../../api/duration";
import { isSignedByOneOf } from "../certificates";
import type { Fault, Verdict } from "./verdict";

const WARNING_MS = 14 * DAY_MS;
const RENEW = "run `pulumi up`. A certificate of your own or of cert-manager must be reissued at its source";

export interface ServedCertificate {
  /** The Secret's `tls.crt` and `tls.key`. */
  readonly chain: string;
  readonly key: string;
  readonly dnsName: string;
  /** The CA bundles that the API server verifies the webhook with, in PEM form. */
  readonly bundles: readonly string[];
}

const invalid = (cause: string): Fault => ({ reason: "CertificateInvalid", cause, remedy: RENEW });

/** OpenSSL's errors are dropped, as they say nothing that a user could act on. */
function orUndefined<Value>(parse: () => Value): Value | undefined {
  try {
    return parse();
  } catch {
    return undefined;
  }
}

export function judgeCertificate({ chain, key, dnsName, bundles }: ServedCertificate, now: number): Verdict {
  const certificate = orUndefined(() => new X509Certificate(chain));
  if (!certificate) return invalid("its tls.crt is no certificate in PEM form");
  if (!orUndefined(() => certificate.checkPrivateKey(createPrivateKey(key))))
    return invalid("its tls.key is not the key of its certificate");
  if (!certificate.checkHost(dnsName, { subject: "never" })) return invalid(`its certificate is not for ${dnsName}`);
  if (!bundles.every((bundle) => orUndefined(() => isSignedByOneOf(chain, bundle))))
    return invalid("its certificate is not signed by a CA in the caBundle of the webhook's configuration");
  const end = certificate.validToDate;
  const leftMs = end.getTime() - now;
  const cause = `its certificate ${leftMs < 0 ? "expired" : "expires"} on ${end.toISOString().slice(0, 10)}`;
  // Nothing renews a short-lived certificate before the last fifth of its lifetime.
  const warningMs = Math.min(WARNING_MS, (end.getTime() - certificate.validFromDate.getTime()) / 5);
  return leftMs < warningMs ? { reason: "CertificateExpires", cause, remedy: RENEW } : cause;
}
