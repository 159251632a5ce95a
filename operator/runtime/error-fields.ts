import { stdSerializers } from "pino";
import { messageOf } from "../kube/api-error";

/** Returns the fields with which every error is logged. The stack includes the stacks of the error's causes. */
export function errorFields(error: unknown): { error: string; stack?: string } {
  return { error: messageOf(error), stack: error instanceof Error ? stdSerializers.err(error).stack : undefined };
}
