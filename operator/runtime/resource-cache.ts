import type { Prefixed } from "../api/group-prefix";
import type { Stored, StoredMeta } from "../api/kinds";
import type { KubeReader, ObjectRef } from "../kube/client";
import { Cache, leanMeta, type CacheOptions } from "./cache";

/** An object above this many characters, not counting its status, is bulky. */
const BULKY_LENGTH = 2 ** 16;

export interface Summary extends Prefixed {
  readonly metadata: StoredMeta;
  /** Bulky objects are never kept, and only a few of them are reconciled at once. */
  readonly isBulky: boolean;
  /** The whole object, while there is room for it. Parsed objects are not kept, because their size is unknown. */
  json?: string;
}

export interface ResourceCacheOptions<Model, Extra> extends Prefixed, Omit<CacheOptions<Model, never>, "view"> {
  /** How many characters of whole objects to keep. */
  readonly budget: number;
  /** Returns the few small fields that must be at hand for every object. */
  readonly summarise: (object: Stored<Model>) => Extra;
}

/**
 * A cache of one of our own kinds, whose objects users can make large. It holds a small summary of every object, and
 * the most recently changed objects whole. Any other object is read from the API server when it is reconciled.
 */
export class ResourceCache<Model, Extra = object> extends Cache<Model, Summary & Extra> {
  /** The summaries that hold their object, oldest first. */
  private readonly whole = new Set<Summary>();
  private length = 0;
  private readonly groupPrefix: string | undefined;

  constructor({ budget, summarise, groupPrefix, ...options }: ResourceCacheOptions<Model, Extra>) {
    const view = (object: Stored<Model>): Summary & Extra => {
      const whole = JSON.stringify(withoutBookkeeping(object));
      const { status = {} } = object as { status?: unknown };
      const isBulky = whole.length > BULKY_LENGTH && whole.length - JSON.stringify(status).length > BULKY_LENGTH;
      const json = isBulky ? undefined : whole;
      return { ...summarise(object), groupPrefix, metadata: leanMeta(object.metadata), isBulky, json };
    };
    super({ ...options, view });
    this.groupPrefix = groupPrefix;
    this.onChange(({ view: current, previous, deleted }) => {
      // The listeners that follow may need all of a deleted object, and its summary is about to be dropped anyway.
      if (previous) this.release(previous, deleted);
      if (deleted || !current.json) return;
      this.whole.add(current);
      this.length += current.json.length;
      while (this.length > budget) this.release(this.whole.values().next().value!);
    });
  }

  /** Returns the whole object, with the install's group prefix, or undefined if it does not exist. */
  async load(client: KubeReader, ref: ObjectRef): Promise<Stored<Model> | undefined> {
    const summary = this.get(ref);
    if (!summary) return undefined;
    const object = summary.json
      ? (JSON.parse(summary.json) as Stored<Model>)
      : await client.get(this.options.kind, ref);
    return object && Object.assign(withoutBookkeeping(object), { groupPrefix: this.groupPrefix });
  }

  private release(summary: Summary, keepsJson = false): void {
    if (this.whole.delete(summary)) this.length -= summary.json!.length;
    if (!keepsJson) summary.json = undefined;
  }
}

/** Drops the managed fields and kubectl's last-applied configuration, each of which is about as large as the spec. */
function withoutBookkeeping<Given extends { metadata: StoredMeta }>(object: Given): Given {
  const { managedFields, annotations: given, ...metadata } = object.metadata;
  const { "kubectl.kubernetes.io/last-applied-configuration": copy, ...annotations } = given ?? {};
  return { ...object, metadata: { ...metadata, annotations } };
}
