import { createHash } from "node:crypto";

/**
 * Returns a short hash that ignores the order of keys, and fields that are absent, null or empty. The hashes are stored
 * in clusters and in Pulumi state, so the algorithm must never change.
 */
export function contentHash(value: unknown): string {
  const json = JSON.stringify(canonical(value) ?? null);
  return createHash("sha256").update(json).digest("hex").slice(0, 16);
}

function canonical(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value ?? undefined;
  if (Array.isArray(value)) return value.length > 0 ? value.map(canonical) : undefined;
  const entries = Object.entries(value)
    .map(([key, child]) => [key, canonical(child)] as const)
    .filter(([, child]) => child !== undefined)
    .sort(([left], [right]) => (left < right ? -1 : 1));
  return entries.length > 0 ? { entries } : undefined;
}
