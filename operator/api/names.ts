import { createHash } from "node:crypto";
import { refuse } from "./invalid-input";

const MAX_LABEL_LENGTH = 63;
const HASH_LENGTH = 8;

/** `<stem>-<suffix>`, shortened with a hash to fit a DNS label. The rule is Kubeflow's, so that names carry over. */
export function derivedName(stem: string, suffix: string): string {
  const name = `${stem}-${suffix}`;
  if (name.length <= MAX_LABEL_LENGTH) return name;
  const hash = createHash("md5").update(name).digest("hex").slice(0, HASH_LENGTH);
  return `${stem.slice(0, MAX_LABEL_LENGTH - HASH_LENGTH - 2 - suffix.length)}-${hash}-${suffix}`;
}

/** For a name that becomes a label value and starts the names of Services. */
export function checkServiceName(name: string, key: string): void {
  if (/^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/.test(name)) return;
  refuse(key, name, "is not a valid name: use at most 63 lower-case letters, digits and inner hyphens, a letter first");
}
