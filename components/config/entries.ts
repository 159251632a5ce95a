import type { HistoryServer } from "../../operator/api/history-server/kind";
import type { StackConfig } from "./schema";

/** An entry's own namespace, or the first job namespace. */
export function namespaceOf({ jobNamespaces }: StackConfig, entry: { namespace?: string }): string {
  return entry.namespace ?? jobNamespaces.names[0] ?? "default";
}

export function historyServersOf(config: StackConfig): HistoryServer[] {
  return Object.entries(config.historyServers).map(([name, entry]) => ({
    metadata: { name, namespace: namespaceOf(config, entry) },
    spec: entry.spec,
  }));
}
