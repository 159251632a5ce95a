import type { OperatorSettings } from "../../operator/settings";
import { historyServersOf } from "./entries";
import type { StackConfig } from "./schema";

/** The part of the stack config that the operator needs. Any change to it restarts the operator. */
export function operatorSettings(config: StackConfig): OperatorSettings {
  const { namespace, jobNamespaces, serviceAccounts, common, operator, webhook } = config;
  const { routes, ...ui } = config.ui;
  const { port, resourceQuotaEnforcement } = webhook;
  const { enabled, podMonitor, ...metrics } = config.metrics;
  return {
    namespace,
    jobNamespaces,
    sparkAccount: serviceAccounts.spark,
    logLevel: operator.logLevel,
    workers: operator.workers,
    resyncSeconds: operator.resyncSeconds,
    webhook: webhook.enabled ? { port, resourceQuotaEnforcement } : undefined,
    metrics: enabled ? metrics : undefined,
    ui,
    common,
    logCollectorNamespaces: [...new Set([...operator.logCollectorNamespaces, ...collectorNamespaces(config)])],
  };
}

/** Declaring a server that collects from other namespaces is the stack's consent to that. */
function collectorNamespaces(config: StackConfig): string[] {
  return historyServersOf(config)
    .filter(({ spec: { sparkHistory: role } }) =>
      [role, ...Object.values(role.roleGroups ?? {})].some((each) => each.config?.eventLog?.namespaces),
    )
    .map(({ metadata }) => metadata.namespace);
}
