import { X509Certificate } from "node:crypto";
import { refuse } from "../../operator/api/invalid-input";
import { SECRET } from "../../operator/api/kinds";
import { isSignedByOneOf } from "../../operator/build/certificates/inspect";
import { connect, type Connection } from "../../operator/kube/connect";
import { webhookNames, type WebhookHome } from "../manifests/webhook-names";

const KEY = "webhook.certificate.secretName";

export interface OwnCertificate {
  readonly secretName: string;
  /** In PEM form. */
  readonly caBundle?: string;
}

/** Gives the bundle and the expiry of a certificate that the user keeps, or says why it cannot serve. */
export async function readOwnCertificate(
  connection: Connection,
  home: WebhookHome,
  { secretName: name, caBundle: given }: OwnCertificate,
): Promise<{ caBundle: string; notAfter: string }> {
  const { namespace } = home;
  const { data = {} } =
    (await (await connect(connection)).get(SECRET, { namespace, name })) ??
    refuse("webhook.certificate", name, `names no Secret in ${namespace}: create it first`);
  const [chain = "", authority] = ["tls.crt", "ca.crt"].map((key) => data[key] && atob(data[key]));
  const unfit = (remedy: string): never => refuse(KEY, undefined, `names the Secret ${name}, ${remedy}`);
  const caBundle = given ?? (authority || unfit("which has no ca.crt: add it, or set webhook.certificate.caBundle"));
  if (!chain.includes("BEGIN CERTIFICATE")) unfit("which has no certificate under tls.crt: add one, in PEM form");
  const [certificate, { dnsName }] = [new X509Certificate(chain), webhookNames(home)];
  if (!certificate.checkHost(dnsName, { subject: "never" }))
    unfit(`whose certificate is not for ${dnsName}: reissue it`);
  if (certificate.validToDate < new Date()) unfit(`whose certificate expired on ${certificate.validTo}: renew it`);
  if (!isSignedByOneOf(chain, caBundle)) unfit("whose certificate is not of the bundle's authority: mend the bundle");
  return { caBundle, notAfter: certificate.validToDate.toISOString() };
}
