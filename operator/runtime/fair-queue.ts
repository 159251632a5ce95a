import { refOf } from "./keys";

/**
 * Holds a FIFO queue of keys for each namespace. The namespaces take turns, so that one team's burst does not delay
 * another team's applications.
 */
export class FairQueue {
  /** Each namespace's queue, in round-robin order. A queue maps each key to the time at which it was added. */
  private readonly namespaces = new Map<string, Map<string, number>>();
  size = 0;

  /** Adds a key. A key that is already queued keeps its position. */
  add(key: string, addedAt: number): void {
    const { namespace } = refOf(key);
    const queue = this.namespaces.get(namespace) ?? new Map<string, number>();
    if (queue.has(key)) return;
    this.namespaces.set(namespace, queue.set(key, addedAt));
    this.size++;
  }

  /** Removes a key. Returns the time at which it was added, or undefined if it was not queued. */
  remove(key: string): number | undefined {
    const { namespace } = refOf(key);
    const queue = this.namespaces.get(namespace);
    const addedAt = queue?.get(key);
    if (queue?.delete(key)) this.size--;
    if (queue?.size === 0) this.namespaces.delete(namespace);
    return addedAt;
  }

  /** Takes the next key, skipping the namespaces that are not eligible. */
  take(isEligible: (namespace: string) => boolean = () => true): [key: string, addedAt: number] | undefined {
    for (const [namespace, queue] of this.namespaces) {
      if (!isEligible(namespace)) continue;
      const first = queue.entries().next().value!;
      this.namespaces.delete(namespace);
      this.namespaces.set(namespace, queue);
      this.remove(first[0]);
      return first;
    }
    return undefined;
  }
}
