import type { V1ObjectMeta } from "@kubernetes/client-node";
import { InvalidInput } from "../api/invalid-input";
import { isOwnedBy, type Kind, type KubeObject, type Stored, type StoredMeta } from "../api/kinds";
import { isAlreadyExists } from "../kube/api-error";
import { applyIfChanged, contentHashOf, withContentHash } from "../kube/apply";
import { Cache, type CacheOptions, type Runtime } from "./cache";

export interface OwnedOptions<Model, View> extends CacheOptions<Model, View> {
  /** An owner's object that Kubeflow made only gains our metadata, so that it keeps what was allocated to it. */
  readonly adoptsAsFound?: boolean;
  /** Puts back what the cluster gave an object at its creation, and would not give it again on an update. */
  readonly carryOver?: (present: View, wanted: KubeObject) => KubeObject;
  /**
   * A changed object is replaced whole, and not applied. That suits objects with users' free-form fields, because an
   * apply would fail on a field that the API server does not know, and would keep the defaults of an earlier spec.
   */
  readonly isReplaced?: boolean;
}

/** The children of one kind that the operator keeps in being for their owners. */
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

  /** Deletes the owner's objects other than those to keep. */
  async prune(owner: StoredMeta, keep: (object: View) => boolean): Promise<void> {
    for (const object of [...(this.byController.get(owner.uid) ?? [])]) {
      if (!keep(object) && !object.metadata.deletionTimestamp)
        await this.runtime.client.delete(this.kind, object.metadata);
    }
  }

  /** Creates the object, or rewrites it if it was built from something else. Makes no call when it is current. */
  async ensure(object: { metadata?: V1ObjectMeta }, owner: StoredMeta): Promise<View> {
    const wanted = withContentHash(object);
    const cached = this.cache.get(wanted.metadata);
    const present = cached && isOwnedBy(cached.metadata, owner) ? cached : await this.createOrAdopt(wanted, owner);
    if (contentHashOf(present) === contentHashOf(wanted)) return present;
    return this.cache.put(await this.update(present, wanted as object as KubeObject));
  }

  private async update(present: View, wanted: KubeObject): Promise<Stored<Model>> {
    const [{ client }, { kind, adoptsAsFound, carryOver, isReplaced }] = [this.runtime, this.options];
    const { uid, resourceVersion } = present.metadata;
    // With the UID, the write fails if the object has been deleted, instead of creating it again.
    const metadata = { ...wanted.metadata, uid };
    if (isReplaced)
      return client.replace(kind, { ...wanted, metadata: { ...metadata, resourceVersion } as V1ObjectMeta });
    // Everything that we have written has a hash.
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
      const message = `${this.kind.kind} "${existing.metadata.name}" belongs to something else: delete or rename it`;
      throw new InvalidInput([{ message }]);
    }
  }
}
