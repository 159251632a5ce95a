import type { Logger } from "pino";
import type { Kind, Stored, StoredMeta } from "../api/kinds";
import { ANNOTATIONS } from "../api/labels";
import type { KubeClient, KubeReader, ObjectRef } from "../kube/client";
import { keyOf } from "./keys";
import { ListWatch, type Sink } from "./list-watch";
import type { ControllerMetrics } from "./controller-metrics";
import type { UnreadableNamespaces } from "./unreadable-namespaces";

const MAX_TOMBSTONES = 2000;
const MAX_CACHED_LENGTH = 2048;
const MAX_CACHED_LABELS = 16;
const MAX_CACHED_OWNERS = 4;

/** What a controller needs in order to watch and act. The signal fires on loss of leadership or on shutdown. */
export interface Runtime {
  readonly client: KubeClient;
  readonly log: Logger;
  readonly signal: AbortSignal;
  readonly now: () => Date;
  readonly resyncSeconds: number;
  readonly metrics: ControllerMetrics;
  /** Without this, a cache waits until it can read every namespace. */
  readonly unreadable?: UnreadableNamespaces;
}

/** A runtime for code that must not write. */
export type ReadRuntime = Omit<Runtime, "client"> & { readonly client: KubeReader };

/** The part of a runtime that is enough for watching. */
export type WatchRuntime = Omit<ReadRuntime, "now" | "metrics">;

export interface CacheOptions<Model, View> {
  readonly kind: Kind<Model>;
  /** The namespaces to watch, with one watch each. If undefined, a single watch covers the whole cluster. */
  readonly namespaces?: readonly string[];
  readonly labelSelector?: string;
  /** True if the kind's CRD may be missing from the cluster. */
  readonly isOptional?: boolean;
  /** True if only a namespace's own reconciles read its objects, so that no other need wait for its first list. */
  readonly isReadByNamespace?: boolean;
  /** Reduces an object to the fields that are needed. The cache stores only the result. */
  readonly view: (object: Stored<Model>) => View;
}

export type Listener<View> = (change: { view: View; previous?: View; deleted: boolean }) => void;

/** The objects of one kind, kept current by watching. */
export class Cache<Model, View extends { metadata: StoredMeta }> {
  private readonly views = new Map<string, View>();
  /**
   * The resource version at which each recently deleted object was deleted, by UID. It stops a late response from
   * putting the object back in the cache.
   */
  private readonly tombstones = new Map<string, bigint | number>();
  private readonly listeners: Listener<View>[] = [];

  constructor(protected readonly options: CacheOptions<Model, View>) {}

  get(ref: ObjectRef): View | undefined {
    return this.views.get(keyOf(ref));
  }

  values(): IterableIterator<View> {
    return this.views.values();
  }

  onChange(listener: Listener<View>): void {
    this.listeners.push(listener);
  }

  /** Starts the watches. Resolves when each namespace is listed or is known to be incomplete, or on a stop. */
  async start({ client, log, signal, resyncSeconds, unreadable }: WatchRuntime): Promise<void> {
    const { kind, labelSelector, isOptional, namespaces = [undefined] } = this.options;
    const firstLists = namespaces.map(
      (namespace) =>
        new Promise<void>((listed) => {
          const sink = this.sinkFor(namespace, listed, unreadable);
          void new ListWatch({
            client,
            log,
            kind,
            selection: { namespace, labelSelector },
            sink,
            isOptional,
            resyncSeconds,
          })
            .run(signal)
            .then(listed);
        }),
    );
    await Promise.all(firstLists);
  }

  /** Rereads one object from the API server, and updates or removes its cache entry. */
  async refresh(client: KubeReader, ref: ObjectRef): Promise<void> {
    const known = this.get(ref);
    const object = await client.get(this.options.kind, ref);
    if (object) this.put(object);
    if (object || !known || known !== this.get(ref)) return;
    // A lagging watch may still deliver any version of the deleted object, so ignore them all.
    this.addTombstone(known.metadata.uid, Infinity);
    this.drop(known);
  }

  private addTombstone(uid: string, version: bigint | number): void {
    this.tombstones.set(uid, version);
    if (this.tombstones.size > MAX_TOMBSTONES) this.tombstones.delete(this.tombstones.keys().next().value!);
  }

  /**
   * Stores an object unless a newer version is known. Callers also put the response to a write here, so that no later
   * reconcile reads the state from before that write.
   */
  put(object: Stored<Model>): View {
    if (versionOf(object) <= (this.tombstones.get(object.metadata.uid) ?? -1)) return this.options.view(object);
    const previous = this.get(object.metadata);
    if (previous && versionOf(previous) >= versionOf(object)) return previous;
    const hasOtherUid = previous !== undefined && previous.metadata.uid !== object.metadata.uid;
    if (hasOtherUid) this.drop(previous);
    const view = this.options.view(object);
    this.views.set(keyOf(object.metadata), view);
    for (const listener of this.listeners)
      listener({ view, previous: hasOtherUid ? undefined : previous, deleted: false });
    return view;
  }

  private drop(view: View): void {
    const previous = this.get(view.metadata);
    this.views.delete(keyOf(view.metadata));
    for (const listener of this.listeners) listener({ view, previous, deleted: true });
  }

  private sinkFor(namespace: string | undefined, listed: () => void, unreadable?: UnreadableNamespaces): Sink<Model> {
    const sink: Sink<Model> = {
      put: (object) => void this.put(object),
      remove: (object) => {
        this.addTombstone(object.metadata.uid, versionOf(object));
        if (this.get(object.metadata)?.metadata.uid === object.metadata.uid) this.drop(this.options.view(object));
      },
      retain: (uids, resourceVersion) => {
        for (const view of this.views.values()) {
          const wasListable = (namespace ?? view.metadata.namespace) === view.metadata.namespace;
          if (wasListable && !uids.has(view.metadata.uid) && versionOf(view) <= BigInt(resourceVersion))
            this.drop(view);
        }
        unreadable?.markListed(namespace ?? "", sink);
        listed();
      },
      markUnreadable: () => {
        unreadable?.mark(namespace ?? "", sink, "failing");
        // A cluster-wide watch has no other namespaces to serve in the meantime.
        if (unreadable && namespace) listed();
      },
    };
    if (this.options.isReadByNamespace && unreadable && namespace) {
      unreadable.mark(namespace, sink, "loading");
      listed();
    }
    return sink;
  }
}

/** Within one kind, resource versions are integers that only increase. */
function versionOf({ metadata }: { metadata: StoredMeta }): bigint {
  return BigInt(metadata.resourceVersion!);
}

/**
 * Returns the part of the metadata that the operator reads from its caches. Users control the rest, which can take
 * hundreds of kilobytes for each object.
 */
export function leanMeta(metadata: StoredMeta): StoredMeta {
  const { name, namespace, uid, resourceVersion, generation, creationTimestamp, deletionTimestamp } = metadata;
  const labels = Object.entries(metadata.labels ?? {}).filter(([key]) => key.includes("sparkoperator.k8s.io/"));
  const annotations = Object.values(ANNOTATIONS)
    .map((key) => [key, metadata.annotations?.[key]] as const)
    .filter(([, value]) => value !== undefined && value.length <= MAX_CACHED_LENGTH);
  const owners = (metadata.ownerReferences ?? []).filter((owner) => JSON.stringify(owner).length <= MAX_CACHED_LENGTH);
  return {
    ...{ name, namespace, uid, resourceVersion, generation, creationTimestamp, deletionTimestamp },
    labels: Object.fromEntries(labels.slice(0, MAX_CACHED_LABELS)),
    annotations: Object.fromEntries(annotations) as Record<string, string>,
    ownerReferences: owners.slice(0, MAX_CACHED_OWNERS),
  };
}
