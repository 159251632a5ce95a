/** Writes one line to the pod's log. */
export function say(line: string): void {
  process.stdout.write(`${line}\n`);
}

/** Returns an error's message followed by its causes, because fetch reports the real failure only in `cause`. */
export function describe(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const own = error instanceof AggregateError ? error.errors.map(describe).join("; ") : error.message;
  return error.cause ? `${own}: ${describe(error.cause)}` : own;
}

/** Runs a container's main function, and uses its result as the exit code. */
export function runScript(main: () => Promise<number>): void {
  // PID 1 ignores a signal that it has no handler for, so without this the pod would take 30 s to terminate.
  process.on("SIGTERM", () => process.exit(143));
  void main().then((code) => (process.exitCode = code));
}
