import { refuse } from "./invalid-input";
import type { Tree } from "./tree";

/** This limit is half of what a ConfigMap may hold, and a third of etcd's limit for the whole object. */
const MAX_SPEC_BYTES = 512 * 1024;
/** The limits on values and depth bound the time and memory that validating a spec can take. */
const MAX_VALUES = 20_000;
const MAX_DEPTH = 32;

const REMEDY = "move large values to a file or ConfigMap";

export function checkSpecSize(spec: unknown): void {
  let level = [spec];
  let values = 0;
  for (let depth = 0; level.length > 0; depth++) {
    values += level.length;
    if (values > MAX_VALUES) refuse("spec", undefined, `has more than the limit of ${MAX_VALUES} values: ${REMEDY}`);
    if (depth > MAX_DEPTH) refuse("spec", undefined, `is nested deeper than the limit of ${MAX_DEPTH}: flatten it`);
    level = level.flatMap((value) =>
      typeof value === "object" && value !== null ? Object.values<unknown>(value as Tree) : [],
    );
  }
  const bytes = Buffer.byteLength(JSON.stringify(spec ?? null));
  if (bytes > MAX_SPEC_BYTES)
    refuse("spec", undefined, `takes ${bytes} bytes, above the limit of ${MAX_SPEC_BYTES}: ${REMEDY}`);
}
