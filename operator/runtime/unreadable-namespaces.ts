/**
 * Tracks the namespaces in which some watch cannot read. Their caches are incomplete, so their reconciles are held back
 * while the other namespaces are served. A cluster-wide watch is tracked under the empty name.
 */
export class UnreadableNamespaces {
  /** The watches of each namespace that have no complete list: those still on their first, and those that fail. */
  private readonly watches = new Map<string, Map<object, "loading" | "failing">>();
  private readonly listeners: ((namespace: string) => void)[] = [];

  has(namespace: string): boolean {
    return this.watches.has(namespace);
  }

  /** Returns the namespaces that are not merely loading. */
  failing(): string[] {
    return [...this.watches].flatMap(([namespace, states]) =>
      [...states.values()].includes("failing") ? namespace : [],
    );
  }

  mark(namespace: string, watch: object, state: "loading" | "failing"): void {
    const states = this.watches.get(namespace) ?? new Map<object, typeof state>();
    this.watches.set(namespace, states.set(watch, state));
  }

  markListed(namespace: string, watch: object): void {
    const watches = this.watches.get(namespace);
    if (!watches?.delete(watch) || watches.size > 0) return;
    this.watches.delete(namespace);
    for (const listener of this.listeners) listener(namespace);
  }

  /** Calls the listener whenever every watch of a namespace can read again. */
  onRecovery(listener: (namespace: string) => void): void {
    this.listeners.push(listener);
  }
}
