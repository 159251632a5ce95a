/** One line for the pod's log. */
export function say(line: string): void {
  process.stdout.write(`${line}\n`);
}

/** fetch hides what went wrong in `cause`. */
export function describe(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const own = error instanceof AggregateError ? error.errors.map(describe).join("; ") : error.message;
  return error.cause ? `${own}: ${describe(error.cause)}` : own;
}

/** Runs a container's work, which gives the exit code. */
export function runScript(main: () => Promise<number>): void {
  // Process 1 ignores a signal that it has no handler for, and its pod would take 30 s to end.
  process.on("SIGTERM", () => process.exit(143));
  void main().then((code) => (process.exitCode = code));
}
