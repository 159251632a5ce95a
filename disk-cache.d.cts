/** Calls `produce` unless it has already been called for equal `inputs`. */
export function cached(inputs: unknown, produce: () => string): string;
