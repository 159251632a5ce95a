// Both the dynamic providers and the operator keep their objects through it.
import type { V1Deployment } from "@kubernetes/client-node";
import { contentHash } from "../api/content-hash";
import { SECRET, type Kind, type KubeObject, type Stored, type StoredMeta } from "../api/kinds";
import { ANNOTATIONS, labelsOf } from "../api/labels";
import { ignoreNotFound, messageOf } from "./api-error";
import { applyIfChanged } from "./apply";
import type { KubeClient } from "./client";
import { observeFields } from "./drift";

/** Objects of one namespace that are kept together, under one owner label. */
export interface ObjectSet {
  readonly owner: string;
  readonly namespace: string;
  /** Every kind that the set may ever hold, in the order of applying. */
  readonly kinds: readonly Kind[];
  /** The name that its Secret has, if it has one. Secrets are never listed. */
  readonly secretName?: string;
  readonly objects: readonly KubeObject[];
}

/** By `Kind/name`: what was applied and how the API server then had it. */
export type Fingerprints = Record<string, string>;

export function idOf({ kind, metadata }: KubeObject): string {
  return `${kind}/${metadata.name}`;
}

export function byId(objects: readonly KubeObject[]): Record<string, KubeObject> {
  return Object.fromEntries(objects.map((object) => [idOf(object), object]));
}

function addOwnerLabel(client: KubeClient, object: KubeObject, owner: string): KubeObject {
  return {
    ...object,
    metadata: { ...object.metadata, labels: { ...object.metadata.labels, [labelsOf(client).owner]: owner } },
  };
}

function kindOf(set: ObjectSet, object: KubeObject): Kind {
  return set.kinds.find(({ kind }) => kind === object.kind)!;
}

/** Salted with the UID, so that it gives no Secret away. */
function fingerprintOf(wanted: KubeObject, live: Stored<unknown>): string {
  return contentHash([live.metadata.uid, wanted, observeFields(live, wanted)]);
}

/** Applies the objects that differ from their fingerprints. Writes nothing if any name is a stranger's. */
export async function applySet(client: KubeClient, set: ObjectSet, known: Fingerprints): Promise<Fingerprints> {
  const objects = set.kinds.flatMap(({ kind }) => set.objects.filter((object) => object.kind === kind));
  const present = await readAdoptable(client, { ...set, objects });
  const fingerprints: Fingerprints = {};
  for (const [index, object] of objects.entries()) {
    const wanted = await withSecretChecksum(client, addOwnerLabel(client, object, set.owner));
    const isCurrent = (live: Stored<unknown>): boolean => fingerprintOf(wanted, live) === known[idOf(object)];
    const child = { kind: kindOf(set, object), wanted, live: present[index], isCurrent };
    const stored = await applyIfChanged(client, child).catch((error: unknown) => {
      throw new Error(`${idOf(wanted)} was not applied: ${messageOf(error)}`, { cause: error });
    });
    fingerprints[idOf(object)] = fingerprintOf(wanted, stored);
  }
  return fingerprints;
}

/** Each object as it stands, in the set's order. Throws if one exists and is not the set's to write. */
export async function readAdoptable(client: KubeClient, set: ObjectSet): Promise<(Stored<unknown> | undefined)[]> {
  return Promise.all(
    set.objects.map(async (object) => {
      const live = await client.get(kindOf(set, object), object.metadata);
      if (!live || mayAdopt(client, live.metadata, object, set.owner)) return live;
      const title = `${object.kind} ${set.namespace}/${object.metadata.name}`;
      throw new Error(`${title} exists and belongs to something else: delete it, or choose another name`);
    }),
  );
}

function mayAdopt(client: KubeClient, live: StoredMeta, { metadata }: KubeObject, owner: string): boolean {
  const keys = labelsOf(client);
  const { labels = {}, annotations = {}, managedFields = [] } = live;
  if (ANNOTATIONS.keptFor in annotations)
    return annotations[ANNOTATIONS.keptFor] === metadata.labels?.[keys.historyServer];
  if (keys.owner in labels) return labels[keys.owner] === owner;
  // Another install's, which has our field manager too.
  if (Object.keys(labels).some((key) => key.endsWith(labelsOf({ groupPrefix: undefined }).owner))) return false;
  // Our own, whose label was removed by hand.
  return managedFields.some(({ manager, operation }) => manager === client.fieldManager && operation === "Apply");
}

/** The Secret may be someone else's, so its content is known only now. */
async function withSecretChecksum(client: KubeClient, object: KubeObject): Promise<KubeObject> {
  const names = object.metadata.annotations?.[ANNOTATIONS.rollsWithSecret]?.split(",");
  if (!names) return object;
  const secrets = await Promise.all(
    names.map((name) => client.get(SECRET, { namespace: object.metadata.namespace, name })),
  );
  const checksum = contentHash(secrets.map((secret) => [secret?.metadata.uid, secret?.data]));
  const { template, ...spec } = (object as V1Deployment).spec!;
  const annotations = { ...template.metadata?.annotations, "checksum/secrets": checksum };
  return { ...object, spec: { ...spec, template: { ...template, metadata: { ...template.metadata, annotations } } } };
}

/** The set as it stands: each object as declared if it is unchanged, as found if not, and left out if it is gone. */
export async function observeSet(client: KubeClient, set: ObjectSet, known: Fingerprints): Promise<KubeObject[]> {
  const found = await Promise.all(
    set.objects.map(async (object) => {
      const live = await client.get(kindOf(set, object), object.metadata);
      if (!live || live.metadata.deletionTimestamp) return [];
      const wanted = await withSecretChecksum(client, addOwnerLabel(client, object, set.owner));
      return [
        fingerprintOf(wanted, live) === known[idOf(object)]
          ? object
          : { ...observeFields(live, wanted), drifted: true },
      ];
    }),
  );
  return found.flat();
}

/** Deletes what carries the set's owner label and is no longer in it, however it came to be left. Spares users' data. */
export async function pruneSet(client: KubeClient, set: ObjectSet): Promise<void> {
  const { namespace, owner, secretName } = set;
  const wanted = set.objects.map(idOf);
  for (const kind of set.kinds.toReversed()) {
    const present =
      kind.kind === SECRET.kind
        ? [await client.get(kind, { namespace, name: secretName })]
        : await client
            .list(kind, { namespace, labelSelector: `${labelsOf(client).owner}=${owner}` })
            .catch(ignoreNotFound);
    for (const { metadata } of (present ?? []).filter((object) => object !== undefined)) {
      const isSpare =
        metadata.labels?.[labelsOf(client).owner] === owner && !wanted.includes(`${kind.kind}/${metadata.name}`);
      if (isSpare && !metadata.annotations?.[ANNOTATIONS.keptFor]) await client.delete(kind, metadata);
    }
  }
}
