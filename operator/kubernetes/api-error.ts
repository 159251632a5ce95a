/** An answer of the API server other than success. */
export class ApiError extends Error {
  constructor(
    readonly code: number,
    readonly reason: string,
    message: string,
  ) {
    super(message);
  }
}

export function hasCode(error: unknown, ...codes: number[]): error is ApiError {
  return error instanceof ApiError && codes.includes(error.code);
}

export function isAlreadyExists(error: unknown): boolean {
  return error instanceof ApiError && error.reason === "AlreadyExists";
}

/** The request itself was turned down (by validation, RBAC, a quota or a webhook), so nothing was written. */
export function isRefusal(error: unknown): error is ApiError {
  return hasCode(error, 400, 403, 404, 413, 422);
}

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return error.errors.map(messageOf).join("; ");
  return error instanceof Error ? error.message : String(error);
}

/** For `.catch`, where an absent object is an answer and no failure. */
export function ignoreNotFound(error: unknown): undefined {
  if (!hasCode(error, 404)) throw error;
}
