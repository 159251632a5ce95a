import { createHash } from "node:crypto";
import { refuse } from "./invalid-input";

const MAX_LABEL_LENGTH = 63;
const HASH_LENGTH = 8;

/**
 * Returns `<stem>-<suffix>`, shortened with a hash if it does not fit a DNS label. The rule matches Kubeflow's, so that
 * objects keep their names after a migration.
 */
export function derivedName(stem: string, suffix: string): string {
  const name = `${stem}-${suffix}`;
  if (name.length <= MAX_LABEL_LENGTH) return name;
  const hash = createHash("md5").update(name).digest("hex").slice(0, HASH_LENGTH);
  return `${stem.slice(0, MAX_LABEL_LENGTH - HASH_LENGTH - 2 - suffix.length)}-${hash}-${suffix}`;
}

/** Throws InvalidInput unless the name is valid both as a label value and as the start of a Service's name. */
export function checkServiceName(name: string, key: string): void {
  if (/^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/.test(name)) return;
  refuse(key, name, "is not a valid name: use at most 63 lower-case letters, digits and inner hyphens, a letter first");
}
