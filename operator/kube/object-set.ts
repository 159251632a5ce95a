// The dynamic providers and the operator both apply, observe and prune their objects through this module.
import type { V1Deployment } from "@kubernetes/client-node";
import { contentHash } from "../api/content-hash";
import { SECRET, type Kind, type KubeObject, type Stored, type StoredMeta } from "../api/kinds";
import { ANNOTATIONS, labelsOf } from "../api/labels";
import { ignoreNotFound, messageOf } from "./api-error";
import { applyIfChanged } from "./apply";
import type { KubeClient, KubeReader } from "./client";
import { observeFields } from "./drift";

/** Objects in one namespace that are managed together, under one owner label. */
export interface ObjectSet {
  readonly owner: string;
  readonly namespace: string;
  /** Every kind that the set may ever hold, in the order in which they are applied. */
  readonly kinds: readonly Kind[];
  /** The name of the set's Secret, if any. Pruning needs the name, because Secrets are never listed. */
  readonly secretName?: string;
  readonly objects: readonly KubeObject[];
}

/** For each `Kind/name`, a hash of the applied object and of the result that the API server stored. */
export type Fingerprints = Record<string, string>;

export function idOf({ kind, metadata }: KubeObject): string {
  return `${kind}/${metadata.name}`;
}

export function byId(objects: readonly KubeObject[]): Record<string, KubeObject> {
  return Object.fromEntries(objects.map((object) => [idOf(object), object]));
}

function addOwnerLabel(client: KubeReader, object: KubeObject, owner: string): KubeObject {
  return {
    ...object,
    metadata: { ...object.metadata, labels: { ...object.metadata.labels, [labelsOf(client).owner]: owner } },
  };
}

function kindOf(set: ObjectSet, object: KubeObject): Kind {
  return set.kinds.find(({ kind }) => kind === object.kind)!;
}

/** The hash is salted with the UID, so that it does not reveal a Secret's content. */
function fingerprintOf(wanted: KubeObject, live: Stored<unknown>): string {
  return contentHash([live.metadata.uid, wanted, observeFields(live, wanted)]);
}

/** Applies the objects that differ from their fingerprints. Writes nothing if any name is taken by another owner. */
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

/** Returns the live objects, in the set's order. Throws if one exists that the set may not adopt. */
export async function readAdoptable(client: KubeReader, set: ObjectSet): Promise<(Stored<unknown> | undefined)[]> {
  return Promise.all(
    set.objects.map(async (object) => {
      const live = await client.get(kindOf(set, object), object.metadata);
      if (!live || mayAdopt(client, live.metadata, object, set.owner)) return live;
      const title = `${object.kind} ${set.namespace}/${object.metadata.name}`;
      throw new Error(`${title} exists and belongs to something else: delete it, or choose another name`);
    }),
  );
}

function mayAdopt(client: KubeReader, live: StoredMeta, { metadata }: KubeObject, owner: string): boolean {
  const keys = labelsOf(client);
  const { labels = {}, annotations = {}, managedFields = [] } = live;
  if (ANNOTATIONS.keptFor in annotations)
    return annotations[ANNOTATIONS.keptFor] === metadata.labels?.[keys.historyServer];
  if (keys.owner in labels) return labels[keys.owner] === owner;
  // An owner label with another group prefix marks another install's object, although the field manager is the same.
  if (Object.keys(labels).some((key) => key.endsWith(labelsOf({ groupPrefix: undefined }).owner))) return false;
  // An object that this field manager applied is ours, even if its owner label was removed by hand.
  return managedFields.some(({ manager, operation }) => manager === client.fieldManager && operation === "Apply");
}

/**
 * Adds a checksum of a Deployment's Secrets to its pod template, so that the pods restart when they change. The builder
 * cannot do this, because the Secrets may be managed by someone else.
 */
async function withSecretChecksum(client: KubeReader, object: KubeObject): Promise<KubeObject> {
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

/** Returns the set's objects: as declared if unchanged, and as found if they drifted. Deleted objects are left out. */
export async function observeSet(client: KubeReader, set: ObjectSet, known: Fingerprints): Promise<KubeObject[]> {
  const found = await Promise.all(
    set.objects.map(async (object) => {
      const live = await client.get(kindOf(set, object), object.metadata);
      if (!live || live.metadata.deletionTimestamp) return [];
      const wanted = await withSecretChecksum(client, addOwnerLabel(client, object, set.owner));
      if (fingerprintOf(wanted, live) === known[idOf(object)]) return [object];
      const shown = live.metadata.annotations?.[ANNOTATIONS.holdsSecret] ? object : observeFields(live, wanted);
      return [{ ...shown, drifted: true }];
    }),
  );
  return found.flat();
}

/** Deletes the objects that have the set's owner label but are no longer in the set, except those with users' data. */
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
      const isObsolete =
        metadata.labels?.[labelsOf(client).owner] === owner && !wanted.includes(`${kind.kind}/${metadata.name}`);
      if (isObsolete && !metadata.annotations?.[ANNOTATIONS.keptFor]) await client.delete(kind, metadata);
    }
  }
}
