import { issueCertificate } from "../../../../operator/kube/issue-certificate";
import { isUsableCertificate, nextCaBundle } from "../../../../operator/setup/certificate/ensure";

test("only a whole, current certificate for the right name is kept", async () => {
  const terms: any = { dnsName: "webhook.home.svc", lifetimeDays: 100 };
  const [issuer, other] = await Promise.all(["a", "b"].map((commonName) => issueCertificate({ ...terms, commonName })));
  const server = await issueCertificate({ ...terms, commonName: "webhook", dnsNames: [terms.dnsName], issuer });
  const files = { "ca.crt": issuer.certificate, "tls.crt": server.certificate, "tls.key": server.privateKey };
  const now = Date.now();
  expect(isUsableCertificate(files, terms, now)).toBe(true);
  expect(isUsableCertificate(files, terms, now + 81 * 86_400_000)).toBe(false);
  expect(isUsableCertificate(files, { ...terms, dnsName: "renamed.home.svc" }, now)).toBe(false);
  for (const fault of [{ "tls.crt": "" }, { "tls.key": other.privateKey }, { "ca.crt": other.certificate }]) {
    expect(isUsableCertificate({ ...files, ...fault }, terms, now)).toBe(false);
  }
});

test("the serving CA stays trusted when a renewal is repeated after a failure", async () => {
  const issue = async (commonName: string) => (await issueCertificate({ commonName, lifetimeDays: 1 })).certificate;
  const [serving, abandoned, renewed] = await Promise.all(["a", "b", "c"].map(issue));
  const afterFailure = nextCaBundle(abandoned, serving, serving);
  expect(nextCaBundle(renewed, serving, afterFailure)).toBe(renewed + serving);
  expect(nextCaBundle(renewed, renewed, renewed + serving)).toBe(renewed + serving);
});
