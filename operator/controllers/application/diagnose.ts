import type { V1PodSpec } from "@kubernetes/client-node";
import { POD, SECRET, type StoredMeta } from "../../api/kinds";
import { looksSecret } from "../../api/problem";
import type { ApplicationSpec } from "../../api/spark-application/spec";
import { findException, memoryAdvice } from "../../build/logs/exception";
import { redactCredentials, redactValues } from "../../build/logs/redact";
import { allContainers } from "../../build/submission/pods/customise-pod";
import { findSparkContainer } from "../../build/submission/pods/spark-container";
import type { KubeClient } from "../../kube/client";

/** The tail is long because Spark logs its shutdown after the exception, with a few lines for each executor. */
const TAIL = { tailLines: "1000", limitBytes: String(2 ** 20) };
const MAX_LENGTH = 1200;

function secretsOf(pod: V1PodSpec): string[] {
  const inVariables = allContainers(pod).flatMap(({ env = [], envFrom = [] }) => [
    ...env.map(({ valueFrom }) => valueFrom?.secretKeyRef?.name),
    ...envFrom.map(({ secretRef }) => secretRef?.name),
  ]);
  const inVolumes = (pod.volumes ?? []).flatMap(({ secret, projected }) => [
    secret?.secretName,
    ...(projected?.sources ?? []).map((source) => source.secret?.name),
  ]);
  return [...inVariables, ...inVolumes].filter((name) => name !== undefined);
}

/** Returns the names of the executors' Secrets, because an executor's exception also appears in the driver's log. */
function executorSecretsOf({ executor, sparkConf = {}, sparkConfFrom = {} }: ApplicationSpec): string[] {
  const { env, envFrom, template, secrets = [], envSecretKeyRefs = {} } = executor;
  const containers = [{ name: "", env, envFrom }, ...(template?.spec?.containers ?? [])];
  const inConf = Object.entries(sparkConf).flatMap(([key, value]) =>
    key.includes(".executor.secretKeyRef.") ? value.split(":")[0]! : (key.split(".executor.secrets.")[1] ?? []),
  );
  const named = [...secrets, ...Object.values(envSecretKeyRefs), ...Object.values(sparkConfFrom)].map(
    ({ name }) => name,
  );
  return [...secretsOf({ containers, volumes: template?.spec?.volumes }), ...inConf, ...named];
}

async function readSecretValues(
  client: KubeClient,
  namespace: string,
  pod: V1PodSpec,
  spec: ApplicationSpec,
): Promise<string[]> {
  const names = new Set([
    ...secretsOf(pod),
    ...secretsOf({ containers: [], volumes: spec.volumes }),
    ...executorSecretsOf(spec),
  ]);
  const secrets = await Promise.all([...names].map((name) => client.get(SECRET, { namespace, name })));
  const variables = allContainers(pod).flatMap(({ env = [] }) =>
    env.map(({ name, value = "" }) => [name, value] as const),
  );
  const inlineSettings = [...Object.entries({ ...spec.sparkConf, ...spec.hadoopConf }), ...variables];
  return [
    ...secrets
      .flatMap((secret) => Object.values(secret?.data ?? {}))
      .flatMap((value) => [value, Buffer.from(value, "base64").toString()]),
    ...inlineSettings.flatMap(([name, value]) => (looksSecret(name) && !/^(true|false)$/.test(value) ? value : [])),
  ];
}

/**
 * Returns the error that ended a driver, taken from its log and redacted for the status. Rejects if the log or a Secret
 * cannot be read.
 */
export async function diagnose(
  client: KubeClient,
  driver: StoredMeta,
  spec: ApplicationSpec,
): Promise<string | undefined> {
  const pod = (await client.get(POD, driver))?.spec as V1PodSpec | undefined;
  if (!pod?.nodeName) return undefined;
  const log = await client.log(driver, { ...TAIL, container: findSparkContainer(pod.containers, "driver")!.name });
  if (!findException(log)) return undefined;
  // Redact the whole log before extracting the exception, because a truncated secret would not be recognised.
  const exception = findException(redactValues(log, await readSecretValues(client, driver.namespace, pod, spec))) ?? "";
  return [memoryAdvice(exception), redactCredentials(exception).slice(0, MAX_LENGTH)].filter(Boolean).join(": ");
}
