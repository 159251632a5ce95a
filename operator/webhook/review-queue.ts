/**
 * Lets one review start in each iteration of the event loop, with the namespaces taking turns. Validation blocks the
 * loop, so without this a flood from one namespace would all be validated before any other work got a step further.
 */
export class ReviewQueue {
  /** Each namespace's waiting reviews, in round-robin order. */
  private readonly waiting = new Map<string, (() => void)[]>();

  waitFor(namespace: string): Promise<void> {
    if (this.waiting.size === 0) setImmediate(() => this.startNext());
    const queue = this.waiting.get(namespace) ?? [];
    this.waiting.set(namespace, queue);
    return new Promise((resolve) => queue.push(resolve));
  }

  private startNext(): void {
    const [namespace, queue] = this.waiting.entries().next().value!;
    queue.shift()!();
    this.waiting.delete(namespace);
    if (queue.length > 0) this.waiting.set(namespace, queue);
    if (this.waiting.size > 0) setImmediate(() => this.startNext());
  }
}
