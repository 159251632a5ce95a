import { SECRET } from "../../operator/api/kinds";
import { issueCertificate } from "../../operator/kube/issue-certificate";
import { sandboxClient } from "./cluster";

/** Makes a Secret with a certificate that no stack issued, and returns the certificate of its CA. */
export async function putCertificate(metadata: { namespace: string; name: string }, dnsName: string) {
  const issuer = await issueCertificate({ commonName: "other-ca", lifetimeDays: 9 });
  const own = await issueCertificate({ commonName: "other", dnsNames: [dnsName], lifetimeDays: 9, issuer });
  const stringData = { "tls.crt": own.certificate, "tls.key": own.privateKey, "ca.crt": issuer.certificate };
  await (await sandboxClient()).create(SECRET, { metadata, type: "kubernetes.io/tls", stringData });
  return issuer.certificate;
}
