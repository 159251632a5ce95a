import { setTimeout } from "node:timers/promises";
import { hasCode, messageOf } from "./api-error";

const POLL_MS = 500;

/**
 * Polls until `blocker` returns undefined. An error counts as still blocked, except that 401 and 403 are rethrown.
 * Pulumi neither times out nor cancels a dynamic provider, so every wait needs its own deadline.
 */
export async function waitUntil(
  goal: string,
  timeoutSeconds: number,
  blocker: () => Promise<string | undefined>,
): Promise<void> {
  const deadline = Date.now() + timeoutSeconds * 1000;
  for (;;) {
    const reason = await blocker().catch((error: unknown) => {
      if (hasCode(error, 401, 403)) throw error;
      return messageOf(error);
    });
    if (reason === undefined) return;
    if (Date.now() >= deadline) throw new Error(`waited ${timeoutSeconds} s for ${goal}: ${reason}`);
    await setTimeout(POLL_MS);
  }
}
