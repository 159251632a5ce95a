import type { V1Pod } from "@kubernetes/client-node";
import type { Stored } from "../../operator/api/kinds";
import { printedForms, redactValues } from "../../operator/core/logs";
import type { KubeClient } from "../../operator/kube/client";
import { lastContainerFailure } from "../../operator/api/object-status";
import type { FoundSource } from "./job-sources";

const LINES_SHOWN = 20;
const COLUMNS_SHOWN = 500;
/** How much of a log the kubelet copies into the status of a container that failed. */
const EXIT_MESSAGE_BYTES = 2048;

/**
 * Returns the end of the log of the container that failed last, or else of the running one. Returns "" if there is no
 * log.
 */
export async function logOf(client: KubeClient, pod: Stored<V1Pod>): Promise<string> {
  const message = lastContainerFailure(pod)?.message ?? "";
  // The kubelet may have truncated the first line inside a secret, whose remainder could not be redacted, so drop that
  // line.
  const whole = Buffer.byteLength(message) >= EXIT_MESSAGE_BYTES ? message.replace(/^.*\n?/, "") : message;
  if (whole) return whole;
  const waiter = pod.status?.initContainerStatuses?.find(({ state }) => state?.running);
  const query = { container: waiter?.name ?? pod.spec!.containers[0]!.name, tailLines: String(LINES_SHOWN) };
  // A container that has not started has no log.
  return client.log(pod.metadata, query).catch(() => "");
}

/**
 * Returns the Secret values to redact, in base64 and decoded. OpenStack's names and URLs are exempt, because a log is
 * of little use without them.
 */
export function secretValues(found: readonly FoundSource[]): string[] {
  return found
    .filter(({ kind }) => kind === "Secret")
    .flatMap(({ object }) => Object.entries(object.data ?? {}))
    .filter(([key]) => !/^OS_(\w*NAME|\w*DOMAIN(_ID)?|AUTH_URL|INTERFACE)$/.test(key))
    .flatMap(([, encoded]) => [encoded, Buffer.from(encoded, "base64").toString()])
    .flatMap(printedForms);
}

/** Returns the last lines of a log, with secrets redacted and long lines truncated. */
export function shownTail(log: string, secrets: readonly string[]): string {
  return redactValues(log, secrets)
    .trimEnd()
    .split("\n")
    .slice(-LINES_SHOWN)
    .map((line) => line.slice(0, COLUMNS_SHOWN))
    .join("\n");
}
