import type { Logger } from "pino";
import type { Prefixed } from "../api/group-prefix";
import type { Kind, Stored, StoredMeta } from "../api/kinds";
import type { KubeClient, ObjectRef } from "../kube/client";
import { keyOf } from "./keys";
import { ListWatch, type Sink } from "./list-watch";
import type { ControllerMetrics } from "./metrics/controller-metrics";

const MAX_DEPARTED = 2000;

/** What a controller needs in order to watch and act. All of it ends when the signal fires. */
export interface Runtime {
  readonly client: KubeClient;
  readonly log: Logger;
  readonly signal: AbortSignal;
  readonly now: () => Date;
  readonly resyncSeconds: number;
  readonly metrics: ControllerMetrics;
}

export interface CacheOptions<Model, View> {
  readonly kind: Kind<Model>;
  /** One watch each. Absent for a single watch of the whole cluster. */
  readonly namespaces?: readonly string[];
  readonly labelSelector?: string;
  /** The kind's CRD need not be installed. */
  readonly isOptional?: boolean;
  /** Keeps what is needed of an object. The rest is never stored. */
  readonly view: (object: Stored<Model>) => View;
}

export type Listener<View> = (change: { view: View; previous?: View; deleted: boolean }) => void;

/** The objects of one kind, kept current by watching. */
export class Cache<Model, View extends { metadata: StoredMeta }> {
  private readonly views = new Map<string, View>();
  /** The versions at which the latest objects went, by UID. A slow reply must not bring one back. */
  private readonly departed = new Map<string, bigint | number>();
  private readonly listeners: Listener<View>[] = [];

  constructor(private readonly options: CacheOptions<Model, View>) {}

  get(ref: ObjectRef): View | undefined {
    return this.views.get(keyOf(ref));
  }

  values(): IterableIterator<View> {
    return this.views.values();
  }

  onChange(listener: Listener<View>): void {
    this.listeners.push(listener);
  }

  /** Resolves when every first list is in, or the runtime ends. */
  async start({ client, log, signal, resyncSeconds }: Runtime): Promise<void> {
    const { kind, labelSelector, isOptional, namespaces = [undefined] } = this.options;
    const firstLists = namespaces.map(
      (namespace) =>
        new Promise<void>((listed) => {
          const sink = this.sinkFor(namespace, listed);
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

  /** Asks the API server for one object. */
  async refresh(client: KubeClient, ref: ObjectRef): Promise<void> {
    const known = this.get(ref);
    const object = await client.get(this.options.kind, ref);
    if (object) this.put(object);
    if (object || !known || known !== this.get(ref)) return;
    // A watch that is behind has yet to replay its whole life.
    this.noteDeparture(known.metadata.uid, Infinity);
    this.drop(known);
  }

  private noteDeparture(uid: string, version: bigint | number): void {
    this.departed.set(uid, version);
    if (this.departed.size > MAX_DEPARTED) this.departed.delete(this.departed.keys().next().value!);
  }

  /** Takes an object from a watch, or from the reply to our own write so that no later pass sees the time before it. */
  put(object: Stored<Model>): View {
    if (versionOf(object) <= (this.departed.get(object.metadata.uid) ?? -1)) return this.options.view(object);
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

  private sinkFor(namespace: string | undefined, listed: () => void): Sink<Model> {
    return {
      put: (object) => void this.put(object),
      remove: (object) => {
        this.noteDeparture(object.metadata.uid, versionOf(object));
        if (this.get(object.metadata)?.metadata.uid === object.metadata.uid) this.drop(this.options.view(object));
      },
      retain: (uids, resourceVersion) => {
        for (const view of this.views.values()) {
          const wasListable = (namespace ?? view.metadata.namespace) === view.metadata.namespace;
          if (wasListable && !uids.has(view.metadata.uid) && versionOf(view) <= BigInt(resourceVersion))
            this.drop(view);
        }
        listed();
      },
    };
  }
}

/** Versions of one kind are integers that only grow. */
function versionOf({ metadata }: { metadata: StoredMeta }): bigint {
  return BigInt(metadata.resourceVersion!);
}

/** Metadata without the bulk: field ownership, and kubectl's copy of the whole object. */
export function leanMeta({ managedFields, annotations, ...rest }: StoredMeta): StoredMeta {
  const { "kubectl.kubernetes.io/last-applied-configuration": copy, ...kept } = annotations ?? {};
  return { ...rest, annotations: kept };
}

/** The view of our own kinds, whose objects say which install they belong to. */
export function viewInInstall({
  groupPrefix,
}: Prefixed): <Model extends { metadata: StoredMeta }>(object: Model) => Model {
  return (object) => ({ ...withLeanMeta(object), groupPrefix });
}

export function withLeanMeta<Model extends { metadata: StoredMeta }>(object: Model): Model {
  return { ...object, metadata: leanMeta(object.metadata) };
}
