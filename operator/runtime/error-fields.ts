import { stdSerializers } from "pino";
import { messageOf } from "../kube/api-error";

/** The fields with which every error is logged. The stack includes those of the error's causes. */
export function errorFields(error: unknown): { error: string; stack?: string } {
  return { error: messageOf(error), stack: error instanceof Error ? stdSerializers.err(error).stack : undefined };
}
