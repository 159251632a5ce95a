import { webhookFault } from "../../operator/core/health";
import { messageOf } from "../../operator/kube/api-error";

export const SEE_STATUS = "`spark-operator status` names the cause";

/** Returns an error's message. That of a failed call to the webhook is replaced by what it means. */
export function explain(error: unknown): string {
  const fault = webhookFault(messageOf(error));
  return fault ? `The cluster accepts no job now, because ${fault.cause}. ${SEE_STATUS}` : messageOf(error);
}
