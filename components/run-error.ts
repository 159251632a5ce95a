import * as pulumi from "@pulumi/pulumi";
import { InvalidInput } from "../operator/api/invalid-input";

/** Turns bad input into the one kind of error that Pulumi prints without a stack trace. */
export function asRunError(subject: string, error: unknown): unknown {
  return error instanceof InvalidInput ? new pulumi.RunError(`${subject}: ${error.message}`) : error;
}

export function orRunError<Result>(subject: string, attempt: () => Result): Result {
  try {
    return attempt();
  } catch (error) {
    throw asRunError(subject, error);
  }
}
