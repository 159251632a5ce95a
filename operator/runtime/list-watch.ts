import type { Logger } from "pino";
import type { Kind, Stored } from "../api/kinds";
import { hasCode } from "../kube/api-error";
import type { KubeReader, Selection } from "../kube/client";
import { backoffMs, pause } from "./backoff";
import { errorFields } from "./error-fields";

const MISSING_KIND_POLL_MS = 30_000;
const SHORTEST_HEALTHY_WATCH_MS = 1000;
/**
 * The API server sends no bookmarks for a kind that has not changed since the watch began. It must therefore end each
 * watch before the client takes the silence for a dead connection. The next watch uses the same connection.
 */
const LONGEST_WATCH_SECONDS = 80;
/** A first list that has failed this often is reported as unreadable, whatever the error. */
const MAX_FIRST_LISTS = 6;

export interface Sink<Model> {
  put(object: Stored<Model>): void;
  remove(object: Stored<Model>): void;
  /** Called after every object of a list has been put, with their UIDs and the list's resource version. */
  retain(uids: ReadonlySet<string>, resourceVersion: string): void;
  /** Called when the objects cannot be read. The sink is incomplete until the next call of `retain`. */
  markUnreadable(): void;
}

export interface ListWatchOptions<Model> {
  readonly client: KubeReader;
  readonly log: Logger;
  readonly kind: Kind<Model>;
  readonly selection: Selection;
  readonly sink: Sink<Model>;
  /** The longest time between two lists. Relisting repairs the sink if a watch event was lost. */
  readonly resyncSeconds: number;
  /** True if the kind's CRD may be missing. Until the CRD is installed, the list counts as empty. */
  readonly isOptional?: boolean;
}

/** Keeps a sink in sync with the API server. It retries after any error, and stops only when its signal fires. */
export class ListWatch<Model> {
  private resourceVersion?: string;
  private relistAt = 0;
  private failedFirstLists = 0;
  private isUnreadable = false;

  constructor(private readonly options: ListWatchOptions<Model>) {}

  async run(signal: AbortSignal): Promise<void> {
    let failures = 0;
    while (!signal.aborted) {
      const started = Date.now();
      try {
        if (!this.resourceVersion || started >= this.relistAt) await this.list();
        await this.watch(signal);
      } catch (error) {
        if (!signal.aborted) await this.recover(error, signal);
      }
      failures = Date.now() - started < SHORTEST_HEALTHY_WATCH_MS ? failures + 1 : 0;
      if (failures > 0) await pause(backoffMs(failures, 100, 5000), signal);
    }
  }

  private async list(): Promise<void> {
    const { client, kind, selection, sink } = this.options;
    const uids = new Set<string>();
    const resourceVersion = await client.forEach(kind, selection, (object) => {
      uids.add(object.metadata.uid);
      sink.put(object);
    });
    sink.retain(uids, resourceVersion);
    this.resourceVersion = resourceVersion;
    this.isUnreadable = false;
    this.relistAt = Date.now() + this.options.resyncSeconds * 1000 * (0.5 + Math.random() / 2);
  }

  private async watch(signal: AbortSignal): Promise<void> {
    const { client, kind, selection, sink } = this.options;
    // The jitter spreads out the watches, which all began at the same time.
    const longest = LONGEST_WATCH_SECONDS * (0.75 + Math.random() / 4);
    const timeoutSeconds = String(Math.max(1, Math.ceil(Math.min(longest, (this.relistAt - Date.now()) / 1000))));
    const parameters = { ...selection, resourceVersion: this.resourceVersion!, timeoutSeconds };
    for await (const { type, object } of client.watch(kind, parameters, signal)) {
      if (type === "DELETED") sink.remove(object);
      else if (type !== "BOOKMARK") sink.put(object);
      this.resourceVersion = object.metadata.resourceVersion;
    }
  }

  private async recover(error: unknown, signal: AbortSignal): Promise<void> {
    const { log, kind, selection, sink, isOptional } = this.options;
    if (isOptional && hasCode(error, 404)) {
      sink.retain(new Set(), this.resourceVersion ?? "0");
      this.resourceVersion = undefined;
      return pause(MISSING_KIND_POLL_MS, signal);
    }
    // The resource version is too old (410) or ahead of this API server's (504). Only a new list fixes either.
    const needsList = hasCode(error, 410, 504);
    if (needsList) this.resourceVersion = undefined;
    const fields = { kind: kind.kind, namespace: selection.namespace, ...errorFields(error) };
    // An unreadable namespace can stay so for days, and one warning for each watch is enough.
    log[needsList || this.isUnreadable ? "debug" : "warn"](fields, "watch interrupted");
    this.checkReadable(error);
  }

  private checkReadable(error: unknown): void {
    const hasNeverListed = this.relistAt === 0 && ++this.failedFirstLists >= MAX_FIRST_LISTS;
    if (!hasCode(error, 403) && !hasNeverListed) return;
    this.resourceVersion = undefined;
    this.isUnreadable = true;
    this.options.sink.markUnreadable();
  }
}
