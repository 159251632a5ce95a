import { setTimeout } from "node:timers/promises";

/** Returns a delay that doubles from `firstMs` up to `maxMs`, with jitter to spread out simultaneous retries. */
export function backoffMs(failures: number, firstMs: number, maxMs: number): number {
  return Math.min(firstMs * 2 ** (failures - 1), maxMs) * (0.75 + Math.random() / 4);
}

/** Sleeps, and ends early without an error when the signal fires. */
export async function pause(milliseconds: number, signal: AbortSignal): Promise<void> {
  await setTimeout(milliseconds, undefined, { signal }).catch(() => undefined);
}
