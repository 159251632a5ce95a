import { X509Certificate } from "node:crypto";
import { refuse } from "../../operator/api/invalid-input";
import { SECRET } from "../../operator/api/kinds";
import { isSignedByOneOf } from "../../operator/core/certificates";
import { connect, type Connection } from "../../operator/kube/connect";
import { webhookNames, type WebhookLocation } from "../manifests/webhook-names";

const KEY = "webhook.certificate.secretName";

export interface OwnCertificate {
  readonly secretName: string;
  /** The CA bundle in PEM form. Default: the Secret's ca.crt. */
  readonly caBundle?: string;
}

/** Returns the CA bundle and expiry of a user-managed certificate. Throws InvalidInput if the webhook cannot use it. */
export async function readUserCertificate(
  connection: Connection,
  location: WebhookLocation,
  { secretName: name, caBundle: given }: OwnCertificate,
): Promise<{ caBundle: string; notAfter: string }> {
  const { namespace } = location;
  const { data = {} } =
    (await (await connect(connection)).get(SECRET, { namespace, name })) ??
    refuse("webhook.certificate", name, `names no Secret in ${namespace}: create it first`);
  const [chain = "", ca] = ["tls.crt", "ca.crt"].map((key) => data[key] && atob(data[key]));
  const refuseSecret = (remedy: string): never => refuse(KEY, undefined, `names the Secret ${name}, ${remedy}`);
  const caBundle = given ?? (ca || refuseSecret("which has no ca.crt: add it, or set webhook.certificate.caBundle"));
  if (!chain.includes("BEGIN CERTIFICATE"))
    refuseSecret("which has no certificate under tls.crt: add one, in PEM form");
  const certificate = new X509Certificate(chain);
  const { dnsName } = webhookNames(location);
  if (!certificate.checkHost(dnsName, { subject: "never" }))
    refuseSecret(`whose certificate is not for ${dnsName}: reissue it`);
  if (certificate.validToDate < new Date())
    refuseSecret(`whose certificate expired on ${certificate.validTo}: renew it`);
  if (!isSignedByOneOf(chain, caBundle))
    refuseSecret("whose certificate is not signed by a CA in the bundle: fix the bundle");
  return { caBundle, notAfter: certificate.validToDate.toISOString() };
}
