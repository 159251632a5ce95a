import { existsSync, readFileSync } from "node:fs";
import { parse } from "yaml";
import { parseStackConfig, readDefaults } from "../../components/config/parse-stack-config";
import type { StackConfig } from "../../components/config/schema";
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
  "setupJobs",
  "keystoneUsers",
  "previewIdentity",
];

const holdsSecret = (value: unknown): boolean =>
  typeof value === "object" && value !== null && ("secure" in value || Object.values(value).some(holdsSecret));

function configIn(path: string): Record<string, unknown> {
  if (!existsSync(path)) refuse(path, undefined, "does not exist: check the stack's name");
  try {
    const file: unknown = parse(readFileSync(path, "utf8"), { merge: true });
    return isTree(file) && isTree(file.config) ? file.config : {};
  } catch (error) {
    refuse(path, undefined, `is not YAML (${messageOf(error).split("\n")[0]}): fix that line`);
  }
}

/** Reads a stack file without Pulumi, a backend or a cluster. `encrypted` names the entries that were skipped. */
export function readStackFile(path: string): { config: StackConfig; encrypted: string[] } {
  const all = Object.entries(configIn(path))
    // Pulumi treats a key without a namespace as one of the project's own.
    .filter(([key]) => key.startsWith(PREFIX) || !key.includes(":"))
    .map(([key, value]) => [key.replace(PREFIX, ""), value ?? ""] as const);
  const secretKeys = all.filter(([key, value]) => key !== "cluster" && holdsSecret(value)).map(([key]) => key);
  const readable = all.filter(([key]) => !secretKeys.includes(key));
  const values: Record<string, string> = {
    ...Object.fromEntries(
      readable.map(([key, value]) => [key, typeof value === "string" ? value : JSON.stringify(value)]),
    ),
    cluster: JSON.stringify({ context: "none" }),
  };
  const config = parseStackConfig({ values, secretKeys, defaults: values.defaults && readDefaults(values.defaults) });
  return { config, encrypted: secretKeys };
}
