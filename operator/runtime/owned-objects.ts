import type { V1ObjectMeta } from "@kubernetes/client-node";
import { contentHash } from "../api/content-hash";
import { isOwnedBy, type Kind, type StoredMeta } from "../api/kinds";
import { ANNOTATIONS } from "../api/labels";
import { isAlreadyExists } from "../kubernetes/api-error";
import { Cache, type CacheOptions, type Runtime } from "./cache";

/** The children of one kind that the operator keeps in being for their owners. */
export class OwnedObjects<Model, View extends { metadata: StoredMeta }> {
  readonly cache: Cache<Model, View>;
  readonly kind: Kind<Model>;

  constructor(
    private readonly runtime: Runtime,
    options: CacheOptions<Model, View>,
  ) {
    this.cache = new Cache(options);
    this.kind = options.kind;
  }

  /** Creates the object, or rewrites it if it was built from something else. Makes no call when it is current. */
  async ensure(object: { metadata?: V1ObjectMeta }, owner: StoredMeta): Promise<View> {
    const hash = contentHash(object);
    const annotations = { ...object.metadata!.annotations, [ANNOTATIONS.contentHash]: hash };
    const wanted = { ...object, metadata: { ...object.metadata, annotations } };
    const cached = this.cache.get(wanted.metadata);
    const present = cached && isOwnedBy(cached.metadata, owner) ? cached : await this.createOrAdopt(wanted, owner);
    const { resourceVersion, annotations: presentAnnotations } = present.metadata;
    if (presentAnnotations?.[ANNOTATIONS.contentHash] === hash) return present;
    const current = { ...wanted, metadata: { ...wanted.metadata, resourceVersion } };
    return this.cache.put(await this.runtime.client.replace(this.kind, current));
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
      throw new Error(message, { cause: error });
    }
  }
}
