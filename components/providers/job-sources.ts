// The Secrets and ConfigMaps that a Job reads. They are its inputs too, though the stack knows only their names.
import type { V1ConfigMap, V1Job } from "@kubernetes/client-node";
import { contentHash } from "../../operator/api/content-hash";
import { CONFIG_MAP, SECRET, type KubeObject, type Stored } from "../../operator/api/kinds";
import type { KubeClient } from "../../operator/kube/client";

export interface Source {
  readonly kind: "Secret" | "ConfigMap";
  readonly name: string;
  /** All of them when absent. */
  readonly keys?: string[];
}

export interface FoundSource extends Source {
  readonly object: Stored<V1ConfigMap>;
}

/** By `Kind/name`. */
export type Checksums = Record<string, string>;

/** Each once, and without `own`, the objects that were built with the Job. */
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

/** Gives a list, which is empty if the source does not exist. */
export async function readSource(client: KubeClient, namespace: string, source: Source): Promise<FoundSource[]> {
  const object = await client.get(source.kind === "Secret" ? SECRET : CONFIG_MAP, { namespace, name: source.name });
  return object ? [{ ...source, object }] : [];
}

/** A Secret's is salted with its UID, so that whoever reads the state or the Job cannot test guesses against it. */
export function checksumsOf(found: readonly FoundSource[]): Checksums {
  return Object.fromEntries(
    found.map(({ kind, name, keys, object: { metadata, data, binaryData } }) => {
      const used = Object.entries({ ...data, ...binaryData }).filter(([key]) => keys?.includes(key) ?? true);
      return [`${kind}/${name}`, contentHash([kind === "Secret" ? metadata.uid : "", Object.fromEntries(used)])];
    }),
  );
}

/** One that is gone has not changed: an admin's credentials are often removed once they have served. */
export function changedSources(before: Checksums, now: Checksums): string[] {
  return Object.keys(now).filter((id) => now[id] !== before[id]);
}
