import type { V1Namespace } from "@kubernetes/client-node";
import { isJobNamespace, type OperatorSettings } from "../api/install/settings";
import { NAMESPACE, type StoredMeta } from "../api/kinds";
import { Cache, leanMeta, type WatchRuntime } from "./cache";

/** Tracks which namespaces are currently job namespaces. */
export class JobScope {
  /**
   * The namespaces to watch individually, which needs only Roles. Undefined if a selector needs cluster-wide watches.
   */
  readonly watched: readonly string[] | undefined;
  private readonly namespaces = new Cache<V1Namespace, { metadata: StoredMeta }>({
    kind: NAMESPACE,
    view: ({ metadata }) => ({ metadata: { ...leanMeta(metadata), labels: metadata.labels } }),
  });

  constructor(private readonly settings: Pick<OperatorSettings, "namespace" | "jobNamespaces">) {
    this.watched = settings.jobNamespaces.selector ? undefined : settings.jobNamespaces.names;
  }

  includes(name: string): boolean {
    if (this.watched) return this.watched.includes(name);
    const namespace = this.namespaces.get({ name });
    return namespace !== undefined && isJobNamespace(this.settings, namespace.metadata);
  }

  get names(): readonly string[] {
    return (
      this.watched ??
      [...this.namespaces.values()].map(({ metadata }) => metadata.name).filter((name) => this.includes(name))
    );
  }

  /** Calls the listener whenever a namespace starts to match the selector. */
  onJoin(listener: (namespace: string) => void): void {
    this.namespaces.onChange(({ view: { metadata }, previous }) => {
      const wasIncluded = previous !== undefined && isJobNamespace(this.settings, previous.metadata);
      if (!wasIncluded && this.includes(metadata.name)) listener(metadata.name);
    });
  }

  /** Calls the listener when a namespace is first seen not to match the selector, and whenever it stops matching. */
  onLeave(listener: (namespace: string) => void): void {
    this.namespaces.onChange(({ view: { metadata }, previous, deleted }) => {
      const wasExcluded = previous !== undefined && !isJobNamespace(this.settings, previous.metadata);
      if (!deleted && !wasExcluded && !this.includes(metadata.name)) listener(metadata.name);
    });
  }

  async start(runtime: WatchRuntime): Promise<void> {
    if (!this.watched) await this.namespaces.start(runtime);
  }
}
