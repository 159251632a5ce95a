import type { V1ObjectMeta } from "@kubernetes/client-node";
import { contentHashOf, withContentHash } from "../api/hash-annotation";
import { InvalidInput } from "../api/invalid-input";
import { isLeftByNamesake, isOwnedBy, type Kind, type KubeObject, type Stored, type StoredMeta } from "../api/kinds";
import { isAlreadyExists } from "../kube/api-error";
import { applyIfChanged } from "../kube/apply";
import { Cache, type CacheOptions, type Runtime } from "./cache";

export interface OwnedOptions<Model, View> extends CacheOptions<Model, View> {
  /** If true, an object that Kubeflow created only gains our metadata, and so keeps values such as its cluster IP. */
  readonly adoptsAsFound?: boolean;
  /** Copies into `wanted` the values that the cluster sets only at creation, which an update would otherwise lose. */
  readonly carryOver?: (present: View, wanted: KubeObject) => KubeObject;
  /**
   * If true, a changed object is replaced rather than applied. That suits objects with users' free-form fields, because
   * an apply would fail on a field that the API server does not know, and would keep the defaults of an earlier spec.
   */
  readonly isReplaced?: boolean;
}

/** Creates, updates and prunes the child objects of one kind for their owners. */
export class OwnedObjects<Model, View extends { metadata: StoredMeta }> {
  readonly cache: Cache<Model, View>;
  readonly kind: Kind<Model>;
  private readonly byController = new Map<string, Set<View>>();

  constructor(
    private readonly runtime: Runtime,
    private readonly options: OwnedOptions<Model, View>,
  ) {
    this.cache = new Cache(options);
    this.kind = options.kind;
    this.cache.onChange(({ view, previous, deleted }) => {
      if (previous) this.index(previous, false);
      if (!deleted) this.index(view, true);
    });
  }

  ownedBy(owner: StoredMeta): View[] {
    return [...(this.byController.get(owner.uid) ?? [])];
  }

  /** Deletes each of the owner's objects for which `keep` returns false. */
  async prune(owner: StoredMeta, keep: (object: View) => boolean): Promise<void> {
    for (const object of this.ownedBy(owner)) {
      if (!keep(object) && !object.metadata.deletionTimestamp)
        await this.runtime.client.delete(this.kind, object.metadata);
    }
  }

  /**
   * Creates the object, or updates it if its content hash differs. Makes no API call if the cached object is current.
   */
  async ensure(object: { metadata?: V1ObjectMeta }, owner: StoredMeta): Promise<View> {
    const wanted = withContentHash(object);
    const cached = this.cache.get(wanted.metadata);
    const present = cached && isOwnedBy(cached.metadata, owner) ? cached : await this.createOrAdopt(wanted, owner);
    if (contentHashOf(present) === contentHashOf(wanted)) return present;
    return this.cache.put(await this.update(present, wanted as object as KubeObject));
  }

  private async update(present: View, wanted: KubeObject): Promise<Stored<Model>> {
    const { client } = this.runtime;
    const { kind, adoptsAsFound, carryOver, isReplaced } = this.options;
    const { uid, resourceVersion } = present.metadata;
    // With the UID, the write fails if the object has been deleted, instead of creating it again.
    const metadata = { ...wanted.metadata, uid };
    if (isReplaced)
      return client.replace(kind, { ...wanted, metadata: { ...metadata, resourceVersion } as V1ObjectMeta });
    // This operator writes a content hash on every object, so an object without one was created by Kubeflow.
    const isKubeflows = !contentHashOf(present);
    const body = isKubeflows && adoptsAsFound ? {} : (carryOver?.(present, wanted) ?? wanted);
    const live = await client.get(kind, metadata);
    return applyIfChanged(client, { kind, wanted: { ...body, metadata }, live, isShared: isKubeflows });
  }

  private index(view: View, isPresent: boolean): void {
    const uid = view.metadata.ownerReferences?.find(({ controller }) => controller)?.uid;
    if (!uid) return;
    const views = this.byController.get(uid) ?? new Set();
    if (isPresent) views.add(view);
    else views.delete(view);
    if (views.size > 0) this.byController.set(uid, views);
    else this.byController.delete(uid);
  }

  private async createOrAdopt(object: { metadata: V1ObjectMeta }, owner: StoredMeta): Promise<View> {
    const { client } = this.runtime;
    try {
      return this.cache.put(await client.create(this.kind, object));
    } catch (error) {
      const existing = isAlreadyExists(error) && (await client.get(this.kind, object.metadata));
      if (!existing) throw error;
      if (isOwnedBy(existing.metadata, owner)) return this.cache.put(existing);
      if (isLeftByNamesake(existing.metadata, object.metadata) && !existing.metadata.deletionTimestamp) {
        await client.delete(this.kind, existing.metadata);
        return this.createOrAdopt(object, owner);
      }
      const message = `${this.kind.kind} "${existing.metadata.name}" belongs to something else: delete or rename it`;
      throw new InvalidInput([{ message }]);
    }
  }
}
