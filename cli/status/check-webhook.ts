import { webhookNames } from "../../components/manifests/webhook-names";
import { clusterScopedName, type OperatorSettings } from "../../operator/api/install/settings";
import { MUTATING_WEBHOOKS, SECRET, VALIDATING_WEBHOOKS } from "../../operator/api/kinds";
import { drifted, judgeCertificate, type Verdict } from "../../operator/core/health";
import { hasCode, ignoreForbidden, ignoreNotFound } from "../../operator/kube/api-error";
import { callWebhook, missing, serviceFault } from "../../operator/kube/health";
import { attempt, skipped, subjectOf, together, type Check, type Target } from "./check";
import type { Install } from "./read-install";

const CONFIGURATIONS = [MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS];

/** `ownNamespace` is where a user who has no rights in the operator's namespace tries the dry run. */
export async function checkWebhook(install: Install, ownNamespace: string | undefined): Promise<Check[]> {
  const { client, ref, settings } = install;
  const { service } = webhookNames({ namespace: ref.namespace, groupPrefix: client.groupPrefix });
  // For a user who may not look for the operator, its namespace is only a guess.
  const subject = install.denial ? service : subjectOf({ ...ref, name: service });
  const target: Target = { scope: "install", topic: "webhook", subject };
  if (settings && !settings.webhook) return [];
  return together(
    attempt(target, async () => settings && checkRegistration(install, settings)),
    attempt(target, () => dryRun(install, target, ownNamespace)),
    checkCertificate(install),
  );
}

async function checkRegistration({ client, deployment }: Install, settings: OperatorSettings): Promise<Verdict> {
  // A missing Deployment has a check of its own.
  const fault =
    deployment && (await serviceFault(client, webhookNames(settings).service, deployment, "WebhookUnreachable"));
  if (fault) return fault;
  const ref = { name: clusterScopedName(settings) };
  const faults = await Promise.all(CONFIGURATIONS.map((kind) => missing(client, kind, ref, "WebhookNotRegistered")));
  return faults.find(Boolean) ?? "it is registered";
}

async function dryRun(
  { client, ref, settings }: Install,
  target: Target,
  ownNamespace: string | undefined,
): Promise<Verdict | Check[] | undefined> {
  try {
    // Only in the operator's namespace is a failed call never ignored.
    const verdict = await callWebhook(client, ref.namespace);
    return (
      verdict ?? (settings && drifted("WebhookNotRegistered", "the API server admits a dry run without calling it"))
    );
  } catch (error) {
    // The CRD is missing, which has a check of its own.
    if (hasCode(error, 404)) return undefined;
    if (!ownNamespace || !hasCode(error, 403)) throw error;
  }
  const unanswered = `a dry run in ${ownNamespace} was admitted without it: no operator runs or serves that namespace, or the webhook is off`;
  return (await callWebhook(client, ownNamespace).catch(ignoreNotFound)) ?? [skipped(target, "Unknown", unanswered)];
}

async function checkCertificate({ client, ref, deployment, settings }: Install): Promise<Check[]> {
  const name = deployment?.spec!.template.spec!.volumes?.find((each) => each.name === "certificate")?.secret
    ?.secretName;
  if (!name) return [];
  const { namespace } = ref;
  return attempt({ scope: "install", topic: "certificate", subject: subjectOf({ namespace, name }) }, async () => {
    const secret = await client.get(SECRET, { namespace, name });
    if (!secret)
      return {
        reason: "MountedObjectMissing",
        cause: `the Secret ${name} does not exist, so no new pod of the operator can start`,
        remedy: "run `pulumi up`, or create the Secret again if the certificate is your own",
      };
    const configurations = await Promise.all(
      CONFIGURATIONS.map(
        async (kind) => settings && client.get(kind, { name: clusterScopedName(settings) }).catch(ignoreForbidden),
      ),
    );
    const bundles = configurations.flatMap((each) => each?.webhooks ?? []).map((hook) => hook.clientConfig.caBundle);
    const served = {
      chain: atob(secret.data?.["tls.crt"] ?? ""),
      key: atob(secret.data?.["tls.key"] ?? ""),
      dnsName: webhookNames({ namespace, groupPrefix: client.groupPrefix }).dnsName,
      bundles: [...new Set(bundles)].map((bundle) => atob(bundle ?? "")),
    };
    return judgeCertificate(served, Date.now());
  });
}
