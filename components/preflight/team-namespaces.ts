// With `teams`, the list of job namespaces is derived: `default` is no longer implied, and the order is alphabetical.
// Neither may move or strand what an install already serves.
import * as pulumi from "@pulumi/pulumi";
import { isJobNamespace, type OperatorSettings } from "../../operator/api/install/settings";
import { InvalidInput, refuse } from "../../operator/api/invalid-input";
import { ignoreForbidden } from "../../operator/kube/api-error";
import type { KubeClient } from "../../operator/kube/client";
import { connect } from "../../operator/kube/connect";
import { crossChecks } from "../config/cross-checks";
import { namespaceOf, unplacedEntriesOf } from "../config/entries";
import { operatorSettings } from "../config/operator-settings";
import { WARNING_PREFIX } from "../config/parse-stack-config";
import type { PlatformConfig } from "../config/platform-schema";
import type { StackConfig } from "../config/schema";
import type { WithTeams } from "../config/teams";
import { defaultNamespaceIn, keepEntriesInPlace } from "./default-namespace";
import { readInstalledSettings, type InstalledSettings } from "./installed-settings";

type Config = PlatformConfig & WithTeams;

const DECIDE_ON_DEFAULT = "set jobNamespaces to [default] to keep serving it, or to [] to stop";

function wouldStrandDefault({ listedNamespaces, jobNamespaces }: Config, installed?: OperatorSettings): boolean {
  if (listedNamespaces !== "absent" || jobNamespaces.names.includes("default")) return false;
  return installed !== undefined && isJobNamespace(installed, { name: "default" });
}

/** With several teams and no listed namespace, only the alphabet would choose an entry's namespace. */
export const isDefaultAGuess = ({ listedNamespaces, jobNamespaces }: Config): boolean =>
  listedNamespaces !== undefined && jobNamespaces.names.length > 1;

const withNames = (config: StackConfig, names: string[]): StackConfig => ({
  ...config,
  jobNamespaces: { ...config.jobNamespaces, names },
});

/** Returns the config of a stack with all that it needs to leave its installed namespaces and entries as they are. */
export async function keepInPlace(written: StackConfig): Promise<StackConfig> {
  if (!written.teams) return keepEntriesInPlace(written);
  const client = await connect(written.cluster);
  const installed = await readInstalledSettings(client, operatorSettings(written)).catch(ignoreForbidden);
  const config = await keepEntriesInPlace(await withDefaultKept(written, installed));
  await checkNoEntryIsGuessed(config, installed);
  // A list in another order would restart the operator. The entries are in place by now, whichever name is first.
  const [names, served] = [config.jobNamespaces.names, installed?.settings?.jobNamespaces.names ?? []];
  const isSameSet = names.length === served.length && new Set([...names, ...served]).size === names.length;
  return isSameSet ? withNames(withEntriesPlaced(config), served) : config;
}

async function withDefaultKept(config: StackConfig, installed?: InstalledSettings): Promise<StackConfig> {
  if (!wouldStrandDefault(config, installed?.settings)) return config;
  await pulumi.log.warn(
    `${WARNING_PREFIX}the namespace default is no team's, and is still served: ${DECIDE_ON_DEFAULT}`,
  );
  const kept = { ...withNames(config, ["default", ...config.jobNamespaces.names]), listedNamespaces: undefined };
  const problems = crossChecks(kept);
  if (problems.length > 0) throw new InvalidInput(problems);
  return kept;
}

/** An entry may stay in the team that it was installed in, but the alphabet does not choose a team for it. */
async function checkNoEntryIsGuessed(config: StackConfig, installed?: InstalledSettings): Promise<void> {
  if (!isDefaultAGuess(config)) return;
  const paths = unplacedEntriesOf(config).map(({ path }) => path);
  if (defaultNamespaceIn(installed) === namespaceOf(config)) {
    for (const path of paths) await pulumi.log.warn(guessWarning(path, namespaceOf(config)));
  } else if (paths.length > 0) {
    const message = `names no namespace: set its namespace to one of [${config.jobNamespaces.names.join(", ")}]`;
    throw new InvalidInput(paths.map((path) => ({ path, message })));
  }
}

export function guessWarning(entry: string, namespace: string): string {
  return `${WARNING_PREFIX}${entry} names no namespace, and so belongs to the team ${namespace}: set its namespace`;
}

function withEntriesPlaced(config: StackConfig): StackConfig {
  const placed = structuredClone(config);
  for (const { entry } of unplacedEntriesOf(placed)) entry.namespace = namespaceOf(config);
  return placed;
}

/** The library's check. A program declares its resources before the cluster answers, so it cannot keep `default`. */
export async function checkDefaultIsNotStranded(client: KubeClient, config: Config): Promise<void> {
  if (config.listedNamespaces !== "absent") return;
  const installed = await readInstalledSettings(client, operatorSettings(config)).catch(ignoreForbidden);
  if (wouldStrandDefault(config, installed?.settings))
    refuse("teams", undefined, `leaves out the namespace default, which is served now: ${DECIDE_ON_DEFAULT}`);
}
