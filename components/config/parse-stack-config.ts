import { existsSync, readFileSync } from "node:fs";
import { parse } from "yaml";
import { InvalidInput, refuse } from "../../operator/api/invalid-input";
import { isTree, mergeTrees } from "../../operator/api/tree";
import { messageOf } from "../../operator/kube/api-error";
import { crossChecks } from "./cross-checks";
import { withClusterDefaults } from "./platform-schema";
import { stackConfigSchema, type StackConfig } from "./schema";
import { withSwitchesExpanded } from "./switches";
import { withTeamLogs } from "./team-logs";
import { parseWithTeams } from "./teams";
import { unquotedValueProblems } from "./unquoted-values";

/** Pulumi does not tell a program about `--config-file`, so this environment variable can name that file. */
export const STACK_FILE_VARIABLE = "SPARK_OPERATOR_STACK_FILE";
/** The preview report picks the warnings about the config out of Pulumi's by this prefix. */
export const WARNING_PREFIX = "stack config: ";

/** Values under any other key end up in a ConfigMap or a pod spec, where they would not stay secret. */
const KEYS_THAT_MAY_BE_SECRET = ["cluster", "applications", "schedules", "connectServers", "historyServers"];

export interface RawConfig {
  /** The config values by key, without the project's prefix. Pulumi passes maps and lists as JSON strings. */
  readonly values: Readonly<Record<string, string>>;
  /** The top-level keys that contain a secret. Pulumi does not say which nested value is the secret one. */
  readonly secretKeys: readonly string[];
  /** The text of the file that the key `defaults` names. */
  readonly defaults?: string;
  /** The text of the stack file, which shows how each value was typed. */
  readonly stackFile?: string;
}

/** Checks all of the stack config, and throws InvalidInput with every problem that it finds. */
export function parseStackConfig({ values, secretKeys, defaults = "", stackFile }: RawConfig): StackConfig {
  const input = Object.fromEntries(Object.entries(values).map(([key, value]) => [key, decode(key, value)]));
  const [shared, own] = withSwitchesExpanded(parseDefaults(defaults, values.defaults), input);
  const merged = withoutBlanks(mergeTrees(shared, own));
  const config = withTeamLogs(withClusterDefaults(parseWithTeams(stackConfigSchema, merged, { secretKeys })));
  // `render` cannot decrypt a key, and leaves it out.
  const hasServers = !secretKeys.includes("historyServers") || "historyServers" in values;
  const problems = [
    ...secretKeys
      .filter((key) => !KEYS_THAT_MAY_BE_SECRET.includes(key))
      .map((path) => ({
        path,
        message: "holds a secret, but its values are stored in the clear: set it without --secret",
      })),
    ...unquotedValueProblems(merged, config, { stackFile, defaults, secretKeys }),
    ...crossChecks(config, { hasServers }),
  ];
  if (problems.length > 0) throw new InvalidInput(problems);
  return config;
}

function decode(key: string, value: string): unknown {
  // Pulumi passes a key that has no value as empty text.
  if (value === "") return null;
  try {
    return /^[[{]/.test(value) ? JSON.parse(value) : value;
  } catch {
    refuse(key, undefined, "starts like JSON but is not: write it as YAML in the stack file");
  }
}

function parseDefaults(text: string, path: string | undefined): unknown {
  let defaults: unknown;
  try {
    defaults = parse(text, { merge: true }) ?? {};
  } catch (error) {
    refuse("defaults", path, `is not YAML (${messageOf(error).split("\n")[0]}): fix that line`);
  }
  return isTree(defaults)
    ? defaults
    : refuse("defaults", path, "holds no map: write the stack's keys in it, without their prefix");
}

/** Drops null values, so that a key whose children are all commented out counts as absent. */
function withoutBlanks(value: unknown): unknown {
  if (!isTree(value)) return value;
  // A pod override keeps its nulls, because null removes a field in a strategic merge patch.
  const entries = Object.entries(value).map(([key, child]) => [
    key,
    key === "podOverride" ? child : withoutBlanks(child),
  ]);
  return Object.fromEntries(entries.filter(([, child]) => child !== null));
}

/** Reads the file that the key `defaults` names. */
export function readDefaults(path: string): string {
  if (!existsSync(path)) refuse("defaults", path, "is not a file: write its path from the folder of Pulumi.yaml");
  return readFileSync(path, "utf8");
}
