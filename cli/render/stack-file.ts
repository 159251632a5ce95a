import { existsSync, readFileSync } from "node:fs";
import { parse } from "yaml";
import { parseStackConfig, readDefaults } from "../../components/config/parse-stack-config";
import { stackConfigSchema, type StackConfig } from "../../components/config/schema";
import { refuse } from "../../operator/api/invalid-input";
import { isTree } from "../../operator/api/tree";
import { messageOf } from "../../operator/kube/api-error";

const PREFIX = "spark-operator:";
/**
 * The keys of entries that are declared on top of an install. They are not rendered, so their secrets are not
 * decrypted.
 */
export const ENTRY_KEYS = [
  "historyServers",
  "connectServers",
  "applications",
  "schedules",
  "setupJobs",
  "keystoneUsers",
  "previewIdentity",
];

const holdsSecret = (value: unknown): boolean =>
  typeof value === "object" && value !== null && ("secure" in value || Object.values(value).some(holdsSecret));

function configIn(path: string): Record<string, unknown> {
  if (!existsSync(path))
    refuse(path, undefined, "does not exist: give --stack a stack's name, or --config-file a path");
  try {
    const file: unknown = parse(readFileSync(path, "utf8"), { merge: true });
    return isTree(file) && isTree(file.config) ? file.config : {};
  } catch (error) {
    refuse(path, undefined, `is not YAML (${messageOf(error).split("\n")[0]}): fix that line`);
  }
}

/** Pulumi treats a key without a namespace as one of the project's own. */
const isOwnKey = (key: string): boolean => key.startsWith(PREFIX) || !key.includes(":");

function contextOf(cluster: unknown): string | undefined {
  return isTree(cluster) && !cluster.kubeconfig && typeof cluster.context === "string" ? cluster.context : undefined;
}

export interface StackFile {
  readonly config: StackConfig;
  /** `cluster.context`, unless it is a secret or names a context of the stack's own kubeconfig. */
  readonly context?: string;
  /** The entries that were skipped because they hold secrets. */
  readonly encrypted: string[];
  /** The keys that were skipped because they have one of our names under another project's prefix. */
  readonly misprefixed: string[];
}

/** Reads a stack file without Pulumi, a backend or a cluster. */
export function readStackFile(path: string): StackFile {
  const given = configIn(path);
  const misprefixed = Object.keys(given).filter(
    (key) => !isOwnKey(key) && Object.hasOwn(stackConfigSchema.shape, key.split(":")[1]!),
  );
  const all = Object.entries(given)
    .filter(([key]) => isOwnKey(key))
    .map(([key, value]) => [key.replace(PREFIX, ""), value ?? ""] as const);
  if (all.length + misprefixed.length === 0)
    refuse(path, undefined, `has no key such as ${PREFIX}cluster under config: check that it is the stack's file`);
  const secretKeys = all.filter(([key, value]) => key !== "cluster" && holdsSecret(value)).map(([key]) => key);
  const readable = all.filter(([key]) => !secretKeys.includes(key));
  const values: Record<string, string> = {
    ...Object.fromEntries(
      readable.map(([key, value]) => [key, typeof value === "string" ? value : JSON.stringify(value)]),
    ),
    cluster: JSON.stringify({ context: "none" }),
  };
  const config = parseStackConfig({
    values,
    secretKeys,
    defaults: values.defaults && readDefaults(values.defaults),
    stackFile: readFileSync(path, "utf8"),
  });
  return { config, context: contextOf(Object.fromEntries(all).cluster), encrypted: secretKeys, misprefixed };
}
