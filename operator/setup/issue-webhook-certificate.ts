// The script of a rendered install's set-up Job. Its argument is a `WebhookCertificateSpec` object, as JSON.
import type { WebhookCertificateSpec } from "../core/certificates";
import { KubeClient } from "../kube/client";
import { inClusterTransport } from "../kube/in-cluster";
import { ensureWebhookCertificate } from "./certificate/ensure";
import { runScript, say } from "./lib/script";

runScript(async () => {
  const terms = JSON.parse(process.argv[2]!) as WebhookCertificateSpec;
  const isNew = await ensureWebhookCertificate(new KubeClient(inClusterTransport(), "spark-operator-setup"), terms);
  say(isNew ? "issued a certificate" : "the certificate is still valid");
  return 0;
});
