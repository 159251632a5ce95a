/** An error response from the API server. */
export interface ApiError extends Error {
  readonly code: number;
  readonly reason: string;
}

export function apiError({ code, reason, message }: Omit<ApiError, "name">): ApiError {
  return Object.assign(new Error(message), { name: "ApiError", code, reason });
}

export function isApiError(error: unknown): error is ApiError {
  return (error as Error | undefined)?.name === "ApiError";
}

export function hasCode(error: unknown, ...codes: number[]): error is ApiError {
  return isApiError(error) && codes.includes(error.code);
}

export function isAlreadyExists(error: unknown): boolean {
  return isApiError(error) && error.reason === "AlreadyExists";
}

/**
 * Returns whether validation, a quota or a webhook rejected the object, in which case nothing was written. A denial by
 * RBAC does not count: it is about the caller, and the same object is accepted once the caller's rights are restored.
 */
export function isRefusal(error: unknown): error is ApiError {
  return hasCode(error, 400, 403, 404, 413, 422) && !/ is forbidden: User "[^"]*" cannot /.test(error.message);
}

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return error.errors.map(messageOf).join("; ");
  return error instanceof Error ? error.message : String(error);
}

/** A `.catch` handler that turns 404 Not Found into undefined, and rethrows any other error. */
export function ignoreNotFound(error: unknown): undefined {
  if (!hasCode(error, 404)) throw error;
}

/** A `.catch` handler that turns 403 Forbidden into undefined, for reads that the caller's RBAC need not allow. */
export function ignoreForbidden(error: unknown): undefined {
  if (!hasCode(error, 403)) throw error;
}
