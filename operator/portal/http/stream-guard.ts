// A request is checked when it arrives, but its response can last for hours. This ends a response once its user has
// lost access.
import type { ServerResponse } from "node:http";

const CHECK_INTERVAL_MS = 1000;
/** A check that the API server has not answered in this time counts as a refusal. */
const CHECK_LIMIT_MS = 3000;
/**
 * The longest that one response to a browser may last. A logout only deletes cookies, and may reach another replica, so
 * the only way to learn of it is to make the browser ask again.
 */
export const SESSION_STREAM_MS = 8000;

export interface StreamAccess {
  /** Whether the request came with a session cookie, which a logout can take away. */
  readonly hasSession: boolean;
  /** Checks the request's token or session, and its rights, again. */
  isStillAllowed(): Promise<boolean>;
}

/** Destroys an open response when its user has lost access, or may have logged out. */
export function guardStream(response: ServerResponse, access: StreamAccess): void {
  if (response.destroyed) return;
  const cutAfter = (delay: number): NodeJS.Timeout => setTimeout(() => response.destroy(), delay);
  let sessionLimit: NodeJS.Timeout | undefined;
  const check = async (): Promise<void> => {
    // The limit starts with the first byte, because Spark can take much longer to render a large page.
    if (access.hasSession && response.headersSent) sessionLimit ??= cutAfter(SESSION_STREAM_MS);
    const checkLimit = cutAfter(CHECK_LIMIT_MS);
    if (!(await access.isStillAllowed().catch(() => false))) response.destroy();
    clearTimeout(checkLimit);
  };
  const checks = setInterval(() => void check(), CHECK_INTERVAL_MS);
  response.once("close", () => {
    clearInterval(checks);
    clearTimeout(sessionLimit);
  });
}
