import * as pulumi from "@pulumi/pulumi";
import { InvalidInput } from "../../operator/api/invalid-input";

/** Turns bad input into the one kind of error that Pulumi prints without a stack trace. */
export function asRunError(subject: string, error: unknown): unknown {
  if (!(error instanceof InvalidInput)) return error;
  const message = `${subject}: ${error.message}`;
  // Of one that is thrown after the program has returned, Pulumi prints the stack after all.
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
 * For use inside an Output. Fails the program, and holds back for ever whatever waits for that Output. A rejected
 * Output would reach the user wrapped in the name of every property that it passed through.
 */
export function stopProgram(subject: string, error: unknown): Promise<never> {
  process.nextTick(() => {
    throw asRunError(subject, error);
  });
  return new Promise(() => undefined);
}
