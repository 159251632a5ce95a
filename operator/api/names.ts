import { createHash } from "node:crypto";

const MAX_LABEL_LENGTH = 63;
const HASH_LENGTH = 8;

/** `<stem>-<suffix>`, shortened with a hash to fit a DNS label. The rule is Kubeflow's, so that names carry over. */
export function derivedName(stem: string, suffix: string): string {
  const name = `${stem}-${suffix}`;
  if (name.length <= MAX_LABEL_LENGTH) return name;
  const hash = createHash("md5").update(name).digest("hex").slice(0, HASH_LENGTH);
  return `${stem.slice(0, MAX_LABEL_LENGTH - HASH_LENGTH - 2 - suffix.length)}-${hash}-${suffix}`;
}
