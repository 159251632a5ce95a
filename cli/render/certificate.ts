import { gzipSync } from "node:zlib";
import { bundleScript } from "../../components/bundle/bundle";
import type { PlatformConfig } from "../../components/config/platform-schema";
import { setupJobSpecSchema } from "../../components/config/setup-job-schema";
import { buildCertManagerObjects, caInjection } from "../../components/manifests/cert-manager";
import type { CertificateSource } from "../../components/manifests/install";
import { partOf, type InstallObject } from "../../components/manifests/metadata";
import { buildGrant } from "../../components/manifests/rbac";
import { buildSetupJob, SCRIPT_PATH, setupAccountName } from "../../components/manifests/setup-job";
import { webhookNames } from "../../components/manifests/webhook-names";
import { clusterScopedName, type OperatorSettings } from "../../operator/api/install/settings";
import { refuse } from "../../operator/api/invalid-input";
import { MUTATING_WEBHOOKS, SECRET, VALIDATING_WEBHOOKS } from "../../operator/api/kinds";
import type { WebhookCertificateSpec } from "../../operator/core/certificates";
import { allow } from "../../operator/core/rbac";

/** The finished Job is deleted after this long, so that the next apply runs it again. */
const JOB_KEPT_SECONDS = 10;

/**
 * Returns the source of the webhook's certificate in a rendered install, whose files must not contain a private key.
 */
export function certificateSource(config: PlatformConfig, settings: OperatorSettings): CertificateSource {
  const { certManager, secretName, caBundle } = config.webhook.certificate;
  const { secret, certManagerSecret } = webhookNames(settings);
  if (certManager) {
    return {
      secretName: certManagerSecret,
      annotations: caInjection(settings),
      objects: buildCertManagerObjects(settings, certManager),
    };
  }
  if (!secretName) return { secretName: secret, objects: issuingJob(config, settings) };
  if (!caBundle) refuse("webhook.certificate.caBundle", undefined, "is required here, as rendering reads no Secret");
  return { secretName, caBundle: btoa(caBundle), objects: [] };
}

/**
 * Compresses a script, because client-side `kubectl apply` copies it into an annotation that it would otherwise
 * overflow.
 */
function selfExtracting(script: string): string {
  return `eval(String(require("zlib").gunzipSync(Buffer.from("${gzipSync(script).toString("base64")}", "base64"))));`;
}

function issuingJob({ webhook, operator, common }: PlatformConfig, settings: OperatorSettings): InstallObject[] {
  const { namespace } = settings;
  const { secret: name, dnsName } = webhookNames(settings);
  const { lifetimeDays, jobAnnotations: annotations } = webhook.certificate;
  const configuration = clusterScopedName(settings);
  const certificate: WebhookCertificateSpec = { namespace, secretName: name, configuration, dnsName, lifetimeDays };
  const spec = setupJobSpecSchema.parse({
    script: selfExtracting(bundleScript("issue-webhook-certificate")),
    command: ["node", SCRIPT_PATH, JSON.stringify(certificate)],
    labels: partOf(settings),
    annotations,
    // The Job then meets any quota that the operator meets.
    resources: operator.resources,
    nodeSelector: operator.nodeSelector,
    tolerations: operator.tolerations,
  });
  const objects = buildSetupJob({ name, namespace }, spec, { common, nodeImage: operator.nodeImage });
  const job = objects.pop()!;
  const subjects = [{ kind: "ServiceAccount", name: setupAccountName(name), namespace }];
  const onConfigurations = [MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS].map((kind) =>
    allow(kind, ["get", "update"], [configuration]),
  );
  return [
    ...objects,
    ...buildGrant({ name, namespace, subjects, rules: [allow(SECRET, ["get", "create", "patch"], [name])] }),
    ...buildGrant({ name: `${configuration}-webhook-certificate`, subjects, rules: onConfigurations }),
    { ...job, spec: { ...(job.spec as object), ttlSecondsAfterFinished: JOB_KEPT_SECONDS } },
  ];
}
