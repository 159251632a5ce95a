import type { Prefixed } from "../../api/group-prefix";
import type { ObjectMeta } from "../../api/kinds";
import { labelsOf } from "../../api/labels";
import type { Fault } from "./verdict";

const OUR_WEBHOOK =
  /failed calling webhook "[-\w.]+\.sparkoperator\.k8s\.io": (?:failed to call webhook: )?(?:Post "[^"]*": )?(.*)/s;

/** Builds the application for a dry run. It comes back with a `spec.mode` only if the webhook was called. */
export function probeApplication(install: Prefixed, namespace: string): { metadata: ObjectMeta; spec: object } {
  return {
    metadata: { namespace, generateName: "admission-probe-", labels: { [labelsOf(install).admissionProbe]: "true" } },
    // The spec must be valid, because the namespace may be a job namespace.
    spec: { image: "probe", mainApplicationFile: "local:///probe.jar", driver: {}, executor: {} },
  };
}

/** Explains the API server's error, if it says that a call to one of our webhooks failed. */
export function webhookFault(message: string): Fault | undefined {
  const why = OUR_WEBHOOK.exec(message)?.[1];
  if (why === undefined) return undefined;
  const fault = (cause: string, remedy: string): Fault => ({ reason: "WebhookUnreachable", cause, remedy });
  if (/no endpoints available|connection refused/.test(why))
    return fault(
      "no operator runs: the API server finds no ready pod behind the webhook's Service",
      "start the operator, as `pulumi up` does",
    );
  const cause = `the API server cannot call the operator's webhook: ${why}`;
  if (/x509|not found|root certificates/.test(why)) return fault(cause, "run `pulumi up`");
  return fault(cause, "check that an operator runs, and open webhook.port from the control plane to its pods");
}
