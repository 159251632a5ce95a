// Checks that the schema cannot express: that each entry's objects can be built, and that entries do not conflict.
import { InvalidInput, orInvalid, refuse } from "../../operator/api/invalid-input";
import { type Problem } from "../../operator/api/problem";
import { checkServer, groupsOf, reservedNamespaces } from "../../operator/core/history";
import { buildDeclaredRoute, reservationKey, type RouteUrl } from "../../operator/core/routes";
import { readCode } from "../code/read-code";
import { checkDeclaredApplication, checkDeclaredConnect, checkDeclaredSchedule } from "./check-declared-application";
import { checkJobNamespace, checkPlatform } from "./check-platform";
import { historyServersOf, namespaceOf } from "./entries";
import { operatorSettings } from "./operator-settings";
import type { StackConfig } from "./schema";
import { setupEntriesOf, setupEntryOf, setupKeysOf } from "./setup-entries";
import { checkTeamLogs } from "./team-logs";

export function crossChecks(config: StackConfig, { hasServers = true } = {}): readonly Problem[] {
  const basicProblems = [
    ...problemsOf(undefined, () => checkPlatform(config)),
    ...(hasServers ? problemsOf(undefined, () => checkTeamLogs(config)) : []),
  ];
  if (basicProblems.length > 0) return basicProblems;
  const settings = operatorSettings(config);
  const reserve = exclusiveReservations();
  const reserveUrl = (url: RouteUrl, key: string): void => reserve(`the URL ${url.href}`, reservationKey(url), key);
  return [
    ...Object.entries(config.ui.routes).flatMap(([name, route]) =>
      problemsOf(`ui.routes.${name}`, (key) => {
        const metadata = { name, namespace: namespaceOf(config, route) };
        reserveUrl(buildDeclaredRoute(metadata, route, settings.ui, settings).url, key);
      }),
    ),
    ...historyServersOf(config).flatMap((server) =>
      problemsOf(`historyServers.${server.metadata.name}`, (key) => {
        for (const { url } of checkServer(server, settings).urls) reserveUrl(url, key);
        checkJobNamespace(config, server.metadata.namespace);
        for (const namespace of reservedNamespaces(server, groupsOf(server))) {
          checkJobNamespace(config, namespace);
          reserve(`the event logs of the namespace ${namespace}`, `logs of ${namespace}`, key);
        }
      }),
    ),
    ...jobProblems(config, "applications", checkDeclaredApplication),
    ...jobProblems(config, "schedules", checkDeclaredSchedule),
    ...Object.entries(config.connectServers).flatMap(([name, entry]) =>
      problemsOf(`connectServers.${name}`, () => {
        const namespace = namespaceOf(config, entry);
        const application = config.applications[name];
        checkDeclaredConnect({ name, namespace }, entry.spec, settings);
        if (application && namespaceOf(config, application) === namespace)
          refuse("its name", name, "is also the name of an application: rename one of the two");
      }),
    ),
    ...setupProblems(config),
  ];
}

function jobProblems(
  config: StackConfig,
  map: "applications" | "schedules",
  check: typeof checkDeclaredApplication | typeof checkDeclaredSchedule,
): Problem[] {
  return Object.entries<StackConfig[typeof map][string]>(config[map]).flatMap(([name, entry]) =>
    problemsOf(`${map}.${name}`, () => {
      const { code: path } = entry;
      const code = path === undefined ? undefined : { ...readCode(path, "code"), path, configMap: "trial" };
      const metadata = { name, namespace: namespaceOf(config, entry), labels: entry.labels };
      check(metadata, { ...entry, code }, operatorSettings(config));
    }),
  );
}

function setupProblems(config: StackConfig): readonly Problem[] {
  const reserve = exclusiveReservations();
  const problems = setupKeysOf(config).flatMap((place) =>
    problemsOf(`${place.map}.${place.entry}`, (key) => {
      const { name, namespace } = setupEntryOf(config, place);
      reserve(`the Job ${namespace}/${name}`, `${namespace}/${name}`, key);
    }),
  );
  return problems.length > 0 ? problems : problemsOf(undefined, () => setupEntriesOf(config));
}

/** Runs the check of one entry, and returns its problems with the entry's key as their context. */
function problemsOf(key: string | undefined, check: (key: string) => void): readonly Problem[] {
  const result = orInvalid(() => check(key ?? ""));
  if (!(result instanceof InvalidInput)) return [];
  return result.problems.map((each) => ({ ...each, context: key }));
}

function exclusiveReservations(): (title: string, thing: string, key: string) => void {
  const holders = new Map<string, string>();
  return (title, thing, key) => {
    if (holders.has(thing)) refuse(holders.get(thing)!, undefined, `also reserves ${title}: change one of the two`);
    holders.set(thing, key);
  };
}
