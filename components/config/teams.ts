// A team's people and defaults stay under `teams` in the parsed config, so that an error can name the key that was
// written. Code that needs them for every namespace reads them through the functions here.
import { isDeepStrictEqual } from "node:util";
import type { z } from "zod";
import type { ApplicationDefaults, Defaults } from "../../operator/api/install/application-defaults";
import { parseInput, refuse, type ParseOptions } from "../../operator/api/invalid-input";
import { isTree, ownValue } from "../../operator/api/tree";
import type { PlatformConfig } from "./platform-schema";
import type { Members, Team } from "./team-schema";

const ROLES = ["viewers", "editors"] as const;

export interface WithTeams {
  /** Set if there are teams and `jobNamespaces` names no namespace: whether that key is absent, or only lists none. */
  readonly listedNamespaces?: "absent" | "none";
}

const byName = <Value>(map: Record<string, Value> = {}): [string, Value][] =>
  Object.entries(map).sort(([left], [right]) => (left < right ? -1 : 1));

/**
 * Parses a config, and adds its teams to the job namespaces. They come after the listed ones and are sorted, because
 * Pulumi does not pass on the order of a map's keys.
 */
export function parseWithTeams<Config extends PlatformConfig>(
  schema: z.ZodType<Config>,
  input: unknown,
  options?: ParseOptions,
): Config & WithTeams {
  const { jobNamespaces: written, ...others } = isTree(input) ? input : {};
  // Only teams make an empty list valid, so without any the schema is asked about the list after all.
  const isEmpty = isDeepStrictEqual(written, []);
  const config = parseInput(schema, isEmpty ? others : input, options);
  const teams = byName(config.teams).map(([name]) => name);
  if (teams.length === 0) return isEmpty ? parseInput(schema, input, options) : config;
  if (written === undefined) return { ...config, jobNamespaces: { names: teams }, listedNamespaces: "absent" };
  const listed = isEmpty ? [] : config.jobNamespaces.names;
  const jobNamespaces = { ...config.jobNamespaces, names: [...new Set([...listed, ...teams])] };
  return { ...config, jobNamespaces, ...(listed.length === 0 && { listedNamespaces: "none" }) };
}

/** Throws InvalidInput for a setting that a namespace has both as a team and under another key. */
export function checkTeams({ teams, userRoles, applicationDefaults }: PlatformConfig): void {
  for (const [name, team] of byName(teams)) {
    const conflict = (key: string, other: string): never =>
      refuse(`teams.${name}.${key}`, undefined, `is also set by ${other}: keep one of the two`);
    for (const role of ROLES) {
      if (team[role] && ownValue(userRoles?.namespaces, name)?.[role])
        conflict(role, `userRoles.namespaces.${name}.${role}`);
    }
    if (team.applicationDefaults && ownValue(applicationDefaults?.namespaces, name))
      conflict("applicationDefaults", `applicationDefaults.namespaces.${name}`);
  }
}

/** Returns the viewers and editors by namespace, from `userRoles` and `teams`. */
export function membersOf({ teams, userRoles }: Pick<PlatformConfig, "teams" | "userRoles">): Record<string, Members> {
  const ofTeams = byName(teams)
    .filter(([, team]) => ROLES.some((role) => team[role]))
    .map(([name, { viewers, editors }]): [string, Members] => {
      const other = ownValue(userRoles?.namespaces, name);
      return [name, { viewers: viewers ?? other?.viewers, editors: editors ?? other?.editors }];
    });
  return { ...userRoles?.namespaces, ...Object.fromEntries(ofTeams) };
}

type DefaultsConfig = Pick<PlatformConfig, "teams" | "applicationDefaults">;

/** Returns `applicationDefaults` with the teams' defaults. They are sorted, so either key gives the same settings. */
export function applicationDefaultsOf({ teams, applicationDefaults }: DefaultsConfig): ApplicationDefaults | undefined {
  const { all, namespaces } = applicationDefaults ?? {};
  const ofTeams = byName(teams).flatMap(([name, team]): [string, Defaults][] => {
    const defaults = forLevel(team, team.applicationDefaults ?? ownValue(namespaces, name), all);
    return defaults ? [[name, defaults]] : [];
  });
  const merged = byName({ ...namespaces, ...Object.fromEntries(ofTeams) });
  return merged.length > 0 ? { ...applicationDefaults, namespaces: Object.fromEntries(merged) } : applicationDefaults;
}

/** A namespace that enforces `restricted` would refuse every job that sets no security context of its own. */
function forLevel({ podSecurity }: Team, own: Defaults | undefined, all: Defaults | undefined): Defaults | undefined {
  if (podSecurity !== "restricted" || all?.restricted) return own;
  return { ...own, restricted: own?.restricted ?? true };
}

/** Returns the defaults that were written for one namespace, and the key under which they were. */
export function writtenDefaults(config: DefaultsConfig, namespace: string): { key: string; defaults?: Defaults } {
  const ofTeam = ownValue(config.teams, namespace)?.applicationDefaults;
  const defaults = ofTeam ?? ownValue(config.applicationDefaults?.namespaces, namespace);
  if (!defaults) return { key: "applicationDefaults.all" };
  const key = ofTeam ? `teams.${namespace}.applicationDefaults` : `applicationDefaults.namespaces.${namespace}`;
  return { key, defaults };
}
