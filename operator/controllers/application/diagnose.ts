import type { V1PodSpec } from "@kubernetes/client-node";
import { POD, SECRET, type StoredMeta } from "../../api/kinds";
import type { ApplicationSpec } from "../../api/spark-application/spec";
import { exceptionType, findException, memoryAdvice } from "../../build/logs/exception";
import { canRedactQuickly, printedForms, redactCredentials, redactValues } from "../../build/logs/redact";
import { inlineSecretsOf, secretUsesOf, valuesSeenBy } from "../../build/logs/secret-values";
import { findSparkContainer } from "../../build/submission/pods/spark-container";
import type { KubeClient } from "../../kube/client";

/** The tail is long because Spark logs its shutdown after the exception, with a few lines for each executor. */
const TAIL = { tailLines: "1000", limitBytes: String(2 ** 20) };
const MAX_LENGTH = 1200;

/** Returns the text to redact from a driver's log, or undefined if it cannot all be known. */
async function readSecretValues(
  client: KubeClient,
  { namespace, creationTimestamp }: StoredMeta,
  pod: V1PodSpec,
  spec: ApplicationSpec,
): Promise<string[] | undefined> {
  const uses = secretUsesOf(pod, spec);
  const names = [...new Set(uses.map(({ name }) => name))];
  const secrets = await Promise.all(names.map((name) => client.get(SECRET, { namespace, name }))).catch(
    () => undefined,
  );
  const values =
    secrets &&
    valuesSeenBy(
      creationTimestamp!,
      uses,
      secrets.flatMap((secret) => secret ?? []),
    );
  return values && [...values, ...inlineSecretsOf(pod, spec)].flatMap(printedForms);
}

/**
 * Returns the error that ended a driver, taken from its log and redacted for the status. If the values of its Secrets
 * cannot be known, the error's message is left out. Rejects if the log cannot be read.
 */
export async function diagnose(
  client: KubeClient,
  driver: StoredMeta,
  spec: ApplicationSpec,
): Promise<string | undefined> {
  const stored = await client.get(POD, driver);
  const pod = stored?.spec as V1PodSpec | undefined;
  if (!stored || !pod?.nodeName) return undefined;
  const log = await client.log(driver, { ...TAIL, container: findSparkContainer(pod.containers, "driver")!.name });
  const raw = findException(log);
  if (!raw) return undefined;
  const secrets = await readSecretValues(client, stored.metadata, pod, spec);
  // Redact the whole log before extracting the exception, because a truncated secret would not be recognised.
  const exception =
    secrets && canRedactQuickly(log, secrets) ? findException(redactValues(log, secrets)) : exceptionType(raw);
  return [memoryAdvice(raw), redactCredentials(exception ?? "").slice(0, MAX_LENGTH)].filter(Boolean).join(": ");
}
