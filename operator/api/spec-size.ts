import { refuse } from "./invalid-input";

/** Half of what a ConfigMap may hold, and a third of etcd's limit for the whole object. */
const MAX_SPEC_BYTES = 512 * 1024;

export function checkSpecSize(spec: unknown): void {
  const bytes = Buffer.byteLength(JSON.stringify(spec ?? null));
  if (bytes <= MAX_SPEC_BYTES) return;
  refuse(
    "spec",
    undefined,
    `takes ${bytes} bytes, above the limit of ${MAX_SPEC_BYTES}: move large values to a file or ConfigMap`,
  );
}
