import type { HistoryServer } from "../../operator/api/history-server/kind";
import { refuse } from "../../operator/api/invalid-input";
import { mergeTrees } from "../../operator/api/tree";
import { groupsOf, logStoreOf, reservedNamespaces } from "../../operator/core/history";
import { historyServersOf } from "./entries";
import type { StackConfig } from "./schema";

function teamsOf({ teams = {} }: StackConfig, server: string): string[] {
  return Object.keys(teams)
    .filter((name) => teams[name]!.historyServer === server)
    .sort();
}

/** Returns the config with each team in the `eventLog.namespaces` of the history server that it names. */
export function withTeamLogs<Config extends StackConfig>(config: Config): Config {
  const servers = historyServersOf(config).map(({ metadata: { name, namespace }, spec }) => {
    const entry = config.historyServers[name]!;
    const listed = spec.sparkHistory.config?.eventLog?.namespaces ?? [];
    const added = teamsOf(config, name).filter((team) => team !== namespace && !listed.includes(team));
    const over = { spec: { sparkHistory: { config: { eventLog: { namespaces: [...listed, ...added] } } } } };
    return [name, added.length > 0 ? mergeTrees(entry, over) : entry];
  });
  return { ...config, historyServers: Object.fromEntries(servers) as Config["historyServers"] };
}

/** Throws InvalidInput if the server that a team names could not collect the team's event logs. */
export function checkTeamLogs(config: StackConfig): void {
  const servers = new Map(historyServersOf(config).map((server) => [server.metadata.name, server]));
  const unknown = `is not in historyServers: add it, or use one of [${[...servers.keys()].join(", ")}]`;
  for (const [team, { historyServer: name }] of Object.entries(config.teams ?? {})) {
    if (name === undefined) continue;
    const message = servers.has(name) ? obstacleOf(servers.get(name)!, team) : unknown;
    if (servers.has(name) && !config.historyServers[name]!.namespace)
      refuse(`teams.${team}.historyServer`, name, `names no namespace: set historyServers.${name}.namespace`);
    if (message) refuse(`teams.${team}.historyServer`, name, message);
  }
}

function obstacleOf(server: HistoryServer, team: string): string | undefined {
  const groups = groupsOf(server);
  const collecting = groups.find(({ config }) => config.eventLog?.enabled);
  if (!collecting) return "collects no event logs: set its eventLog.enabled";
  if (team !== server.metadata.namespace && logStoreOf(server, collecting).volume)
    return "keeps its logs on a volume, which other namespaces cannot mount: give it an object store, or give the team a server of its own";
  if (reservedNamespaces(server, groups).includes(team)) return undefined;
  return "has a role group with its own eventLog.namespaces: list the team there";
}
