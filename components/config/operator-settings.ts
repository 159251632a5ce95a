import type { OperatorSettings } from "../../operator/settings";
import type { StackConfig } from "./schema";

/** The part of the stack config that the operator needs. Any change to it restarts the operator. */
export function operatorSettings(config: StackConfig): OperatorSettings {
  const { namespace, jobNamespaces, serviceAccounts, operator, webhook, ui } = config;
  return {
    namespace,
    jobNamespaces,
    sparkAccount: serviceAccounts.spark,
    logLevel: operator.logLevel,
    workers: operator.workers,
    webhook: webhook.enabled ? { port: webhook.port } : undefined,
    ui,
  };
}
