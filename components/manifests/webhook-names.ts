import { installName } from "../../operator/api/install/settings";

/** Long, because only `pulumi up` renews, and a quiet cluster may see none for years. */
export const CA_LIFETIME_DAYS = 50 * 365;

export interface WebhookHome {
  readonly namespace: string;
  readonly groupPrefix?: string;
}

export function webhookNames({
  namespace,
  groupPrefix,
}: WebhookHome): Record<"service" | "dnsName" | "secret" | "certManagerSecret", string> {
  const service = `${installName({ groupPrefix })}-webhook`;
  return {
    service,
    dnsName: `${service}.${namespace}.svc`,
    secret: `${service}-certificate`,
    // When the source changes, the old Certificate lives on for a while, and would overwrite a shared Secret.
    certManagerSecret: `${service}-tls`,
  };
}
