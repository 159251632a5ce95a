/**
 * Tracks the namespaces in which some watch cannot read. Their caches are incomplete, so their reconciles are held back
 * while the other namespaces are served. A cluster-wide watch is tracked under the empty name.
 */
export class UnreadableNamespaces {
  private readonly failingWatches = new Map<string, Set<object>>();
  private readonly listeners: ((namespace: string) => void)[] = [];

  has(namespace: string): boolean {
    return this.failingWatches.has(namespace);
  }

  names(): Iterable<string> {
    return this.failingWatches.keys();
  }

  markFailing(namespace: string, watch: object): void {
    this.failingWatches.set(namespace, (this.failingWatches.get(namespace) ?? new Set()).add(watch));
  }

  markListed(namespace: string, watch: object): void {
    const watches = this.failingWatches.get(namespace);
    if (!watches?.delete(watch) || watches.size > 0) return;
    this.failingWatches.delete(namespace);
    for (const listener of this.listeners) listener(namespace);
  }

  /** Calls the listener whenever every watch of a namespace can read again. */
  onRecovery(listener: (namespace: string) => void): void {
    this.listeners.push(listener);
  }
}
