import type { HistoryServer } from "../../operator/api/history-server/kind";
import { collectorChecksum, groupsOf, reservedNamespaces } from "../../operator/core/history";
import type { PlatformConfig } from "./platform-schema";
import type { StackConfig } from "./schema";

/** Returns the entry's own namespace, or else the first job namespace that is listed by name, or else `default`. */
export function namespaceOf(
  { jobNamespaces }: Pick<StackConfig, "jobNamespaces">,
  entry: { namespace?: string } = {},
): string {
  return entry.namespace ?? jobNamespaces.names[0] ?? "default";
}

/** Returns each map of entries that live in a namespace, by its key in the config. */
export function entryMapsOf(config: StackConfig): Record<string, Record<string, { namespace?: string }>> {
  const { ui, historyServers, connectServers, applications, schedules, setupJobs, keystoneUsers } = config;
  return { "ui.routes": ui.routes, historyServers, connectServers, applications, schedules, setupJobs, keystoneUsers };
}

/** Returns the entries that name no namespace, each with its key in the config. */
export function unplacedEntriesOf(config: StackConfig): { path: string; entry: { namespace?: string } }[] {
  return Object.entries(entryMapsOf(config))
    .flatMap(([key, map]) => Object.entries(map).map(([name, entry]) => ({ path: `${key}.${name}`, entry })))
    .filter(({ entry }) => entry.namespace === undefined);
}

export function historyServersOf(config: StackConfig): HistoryServer[] {
  return Object.entries(config.historyServers).map(([name, entry]) => ({
    groupPrefix: config.crds.groupPrefix,
    metadata: { name, namespace: namespaceOf(config, entry) },
    spec: entry.spec,
  }));
}

/** Returns the part of the stack config that describes the install, without the entries declared on top of it. */
export function platformConfigOf(config: StackConfig): PlatformConfig {
  const {
    cluster,
    defaults,
    historyServers,
    connectServers,
    applications,
    schedules,
    setupJobs,
    keystoneUsers,
    previewIdentity,
    listedNamespaces,
    ...platform
  } = config;
  const { routes, ...ui } = config.ui;
  // A server that the stack itself declares may collect event logs from other namespaces, with no further setting.
  const declared = historyServersOf(config).flatMap((server) => {
    const namespaces = reservedNamespaces(server, groupsOf(server)).filter(
      (each) => each !== server.metadata.namespace,
    );
    return namespaces.length > 0 ? { ...server.metadata, namespaces, checksum: collectorChecksum(server) } : [];
  });
  const logCollectors = [...(config.operator.logCollectors ?? []), ...declared];
  const operator = { ...config.operator, ...(logCollectors.length > 0 && { logCollectors }) };
  const teams = Object.entries(config.teams ?? {}).map(([name, { historyServer, ...team }]) => [name, team] as const);
  return { ...platform, ui, operator, ...(config.teams && { teams: Object.fromEntries(teams) }) };
}
