import * as pulumi from "@pulumi/pulumi";
import { InvalidInput } from "../../operator/api/invalid-input";

/** Converts InvalidInput to a RunError, which Pulumi prints without a stack trace. Other errors are unchanged. */
export function asRunError(subject: string, error: unknown): unknown {
  if (!(error instanceof InvalidInput)) return error;
  const message = `${subject}: ${error.asList()}`;
  // Pulumi does print the stack of a RunError that is thrown after the program has returned, so the stack is replaced.
  return Object.assign(new pulumi.RunError(message), { stack: message });
}

export function orRunError<Result>(subject: string, attempt: () => Result): Result {
  try {
    return attempt();
  } catch (error) {
    throw asRunError(subject, error);
  }
}

/**
 * Fails the program from inside an Output, and returns a promise that never settles, so nothing that depends on the
 * Output runs. Rejecting the Output instead would wrap the error in the name of every property that it passed through.
 */
export function stopProgram(subject: string, error: unknown): Promise<never> {
  process.nextTick(() => {
    throw asRunError(subject, error);
  });
  return new Promise(() => undefined);
}
