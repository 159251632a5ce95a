import { webhookServiceName } from "../../operator/api/install/settings";

/** The CA is long-lived because only `pulumi up` renews it, and a stable cluster may go years without one. */
export const CA_LIFETIME_DAYS = 50 * 365;

export interface WebhookLocation {
  readonly namespace: string;
  readonly groupPrefix?: string;
}

export function webhookNames({
  namespace,
  groupPrefix,
}: WebhookLocation): Record<"service" | "dnsName" | "secret" | "certManagerSecret", string> {
  const service = webhookServiceName({ groupPrefix });
  return {
    service,
    dnsName: `${service}.${namespace}.svc`,
    secret: `${service}-certificate`,
    // cert-manager gets a Secret of its own. After a switch to another source, its Certificate exists for a while
    // longer, and would overwrite a shared Secret.
    certManagerSecret: `${service}-tls`,
  };
}
