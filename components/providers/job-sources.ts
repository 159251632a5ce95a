// Tracks the Secrets and ConfigMaps that a Job reads. Their contents are inputs of the Job, but the stack knows only
// their names.
import type { V1ConfigMap, V1Job } from "@kubernetes/client-node";
import { contentHash } from "../../operator/api/content-hash";
import { CONFIG_MAP, SECRET, type KubeObject, type Stored } from "../../operator/api/kinds";
import type { KubeClient } from "../../operator/kube/client";

export interface Source {
  readonly kind: "Secret" | "ConfigMap";
  readonly name: string;
  /** The keys that the Job reads. Absent if it reads all of them. */
  readonly keys?: string[];
}

export interface FoundSource extends Source {
  readonly object: Stored<V1ConfigMap>;
}

/** Checksums of sources, keyed by `Kind/name`. */
export type Checksums = Record<string, string>;

/**
 * Returns each Secret and ConfigMap that the Job reads, once. `own` lists the objects built with the Job, which are
 * skipped.
 */
export function sourcesOf(job: KubeObject, own: readonly string[]): Source[] {
  const { containers, volumes = [] } = (job as V1Job).spec!.template.spec!;
  const { env = [], envFrom = [] } = containers[0]!;
  const use = (kind: Source["kind"], name?: string, keys?: { key: string }[]): Source[] =>
    name && !own.includes(`${kind}/${name}`) ? [{ kind, name, keys: keys?.map(({ key }) => key) }] : [];
  const uses = [
    ...env.flatMap(({ valueFrom: { secretKeyRef: secret, configMapKeyRef: map } = {} }) => [
      ...use("Secret", secret?.name, secret && [secret]),
      ...use("ConfigMap", map?.name, map && [map]),
    ]),
    ...envFrom.flatMap((from) => [
      ...use("Secret", from.secretRef?.name),
      ...use("ConfigMap", from.configMapRef?.name),
    ]),
    ...volumes.flatMap(({ secret, configMap }) => [
      ...use("Secret", secret?.secretName, secret?.items),
      ...use("ConfigMap", configMap?.name, configMap?.items),
    ]),
  ];
  return Object.values(Object.groupBy(uses, ({ kind, name }) => `${kind}/${name}`)).map((same = []) => ({
    ...same[0]!,
    keys: same.every(({ keys }) => keys) ? same.flatMap(({ keys }) => keys!) : undefined,
  }));
}

/** Returns a list that holds the source, or an empty list if the source does not exist. */
export async function readSource(client: KubeClient, namespace: string, source: Source): Promise<FoundSource[]> {
  const object = await client.get(source.kind === "Secret" ? SECRET : CONFIG_MAP, { namespace, name: source.name });
  return object ? [{ ...source, object }] : [];
}

/**
 * A Secret's checksum is salted with its UID, so that a reader of the state or the Job cannot test guesses against it.
 */
export function checksumsOf(found: readonly FoundSource[]): Checksums {
  return Object.fromEntries(
    found.map(({ kind, name, keys, object: { metadata, data, binaryData } }) => {
      const used = Object.entries({ ...data, ...binaryData }).filter(([key]) => keys?.includes(key) ?? true);
      return [`${kind}/${name}`, contentHash([kind === "Secret" ? metadata.uid : "", Object.fromEntries(used)])];
    }),
  );
}

/** A deleted source does not count as changed, because admin credentials are often removed after the Job has run. */
export function changedSources(before: Checksums, now: Checksums): string[] {
  return Object.keys(now).filter((id) => now[id] !== before[id]);
}
