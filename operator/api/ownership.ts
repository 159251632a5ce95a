import { contentHash } from "./content-hash";
import type { Prefixed } from "./group-prefix";
import { labelsOf } from "./labels";

const STACK_PREFIX = "pulumi-";

/** Returns the owner label's value for one resource of one stack. */
export function stackOwner(identity: readonly string[]): string {
  return STACK_PREFIX + contentHash(identity);
}

/** Returns the owner label's value for the children of one custom resource that the operator reconciles. */
export function operatorOwner({ name }: { name: string }): string {
  return `operator-${contentHash(name)}`;
}

/** Returns whether a stack owns the object. The operator writes only the status of such an object. */
export function isStackOwned({ labels }: { labels?: Record<string, string> }, install: Prefixed): boolean {
  return labels?.[labelsOf(install).owner]?.startsWith(STACK_PREFIX) ?? false;
}
