// Finds the secret values that a run could have printed.
import type { V1Container, V1PodSpec, V1Secret, V1Volume } from "@kubernetes/client-node";
import { optionIn } from "../../api/credential-names";
import { credentialsOf } from "../../api/credential-text";
import type { Stored } from "../../api/kinds";
import type { ApplicationSpec } from "../../api/spark-application/spec";
import { variablesOf } from "../submission";
import { allContainers, volumesUsedBy } from "../pods";

/** A pod's reference to a Secret, or to one of its keys. */
export interface SecretUse {
  readonly name: string;
  readonly key?: string;
  readonly optional?: boolean;
}

function usesIn(containers: V1Container[], volumes: V1Volume[] = []): SecretUse[] {
  const inVariables = containers.flatMap(({ env = [], envFrom = [] }) => [
    ...env.map(({ valueFrom }) => valueFrom?.secretKeyRef),
    ...envFrom.map(({ secretRef }) => secretRef),
  ]);
  // The kubelet skips a volume that no container mounts, so its Secret need not exist.
  const mounted = new Set(containers.flatMap(volumesUsedBy));
  const inVolumes = volumes
    .filter(({ name }) => mounted.has(name))
    .flatMap(({ secret, projected }) => [
      secret && { ...secret, name: secret.secretName },
      ...(projected?.sources ?? []).map((source) => source.secret),
    ])
    .flatMap((source): Partial<SecretUse>[] => {
      const { name, optional, items } = source ?? {};
      return [{ name, optional }, ...(items ?? []).map(({ key }) => ({ name, optional, key }))];
    });
  return [...inVariables, ...inVolumes].filter((use): use is SecretUse => Boolean(use?.name));
}

function executorUsesOf({ executor, volumes = [], sparkConf = {}, sparkConfFrom = {} }: ApplicationSpec): SecretUse[] {
  const { env, envFrom, volumeMounts, sidecars = [], initContainers = [], secrets = [], envSecretKeyRefs } = executor;
  const template = { containers: [], ...executor.template?.spec };
  const containers = [{ name: "", env, envFrom, volumeMounts }, ...sidecars, ...initContainers];
  const inConf = Object.entries(sparkConf).flatMap(([key, value]) =>
    key.includes(".executor.secretKeyRef.") ? value.split(":")[0]! : (key.split(".executor.secrets.")[1] ?? []),
  );
  return [
    ...usesIn([...containers, ...allContainers(template)], [...volumes, ...(template.volumes ?? [])]),
    ...inConf.map((name) => ({ name })),
    ...secrets,
    ...Object.values(envSecretKeyRefs ?? {}),
    ...Object.values(sparkConfFrom),
  ];
}

/** Includes the executors' Secrets, because an executor's exception also appears in the driver's log. */
export function secretUsesOf(driver: V1PodSpec, spec: ApplicationSpec): SecretUse[] {
  return [...usesIn(allContainers(driver), driver.volumes), ...executorUsesOf(spec)];
}

/** Returns the credentials that are written in the spec or the pod: in properties, variables and arguments. */
export function inlineSecretsOf(driver: V1PodSpec, spec: ApplicationSpec): string[] {
  const { executor, arguments: programArguments = [] } = spec;
  const variables = [...allContainers(driver).flatMap(({ env = [] }) => env), ...variablesOf(executor)];
  const named = [
    ...[spec.sparkConf, spec.hadoopConf].flatMap((map = {}) => Object.entries(map)),
    ...variables.map(({ name, value = "" }) => [name, value] as const),
    ...[spec.driver, executor].map(({ javaOptions = "" }) => ["", javaOptions] as const),
    ...programArguments.map((argument, index) => [optionIn(programArguments[index - 1]) ?? "", argument] as const),
  ];
  return named.flatMap(([name, value]) => credentialsOf(name, value));
}

/**
 * Times are in whole seconds, and a Secret is often written just before its pod, as the operator does with the event
 * log's keys. A write in the same second therefore counts as earlier. A manager that owns no data is ignored.
 */
function wasWrittenAfter({ metadata }: Stored<V1Secret>, time: string): boolean {
  const writes = (metadata.managedFields ?? [])
    .filter(({ fieldsV1 = {} }) => "f:data" in fieldsV1 || "f:stringData" in fieldsV1)
    .map((entry) => entry.time);
  return [metadata.creationTimestamp, ...writes].some((each) => each && new Date(each) > new Date(time));
}

/**
 * Returns the values, in base64 and decoded, that a pod created at `podCreationTime` could read. Returns undefined if a
 * Secret or a key has since been changed or removed. An optional one that is missing is taken never to have existed.
 */
export function valuesSeenBy(
  podCreationTime: string,
  uses: readonly SecretUse[],
  secrets: readonly Stored<V1Secret>[],
): string[] | undefined {
  const dataByName = new Map(secrets.map(({ metadata, data = {} }) => [metadata.name, data]));
  const isMissing = ({ name, key, optional }: SecretUse): boolean => {
    const data = dataByName.get(name);
    return !optional && (!data || (typeof key === "string" && !Object.hasOwn(data, key)));
  };
  if (uses.some(isMissing) || secrets.some((secret) => wasWrittenAfter(secret, podCreationTime))) return undefined;
  return [...dataByName.values()]
    .flatMap((data) => Object.values(data))
    .flatMap((value) => [value, Buffer.from(value, "base64").toString()]);
}
