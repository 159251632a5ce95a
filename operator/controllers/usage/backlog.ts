import { EventEmitter, once } from "node:events";
import type { AttemptUsage } from "../../core/totals";

/** The longest that anything waits for the totals. After such a wait, nothing does until a write has succeeded. */
const WAIT_LIMIT_MS = 2000;
/** Bounds the memory that ended attempts take while the totals cannot be written. */
const MAX_ATTEMPTS = 100_000;

/** By namespace, the running attempts, and the ended ones that the totals may lack. */
export class Backlog {
  private readonly byNamespace = new Map<string, Map<string, AttemptUsage>>();
  private readonly stuck = new Set<string>();
  private readonly changes = new EventEmitter().setMaxListeners(0);
  private size = 0;

  of(namespace: string): AttemptUsage[] {
    return [...(this.byNamespace.get(namespace)?.values() ?? [])];
  }

  namespaces(): string[] {
    return [...this.byNamespace.keys()];
  }

  has(namespace: string, submissionID: string): boolean {
    return this.byNamespace.get(namespace)?.has(submissionID) ?? false;
  }

  hasEnded(namespace: string): boolean {
    for (const { hasEnded } of this.byNamespace.get(namespace)?.values() ?? []) if (hasEnded) return true;
    return false;
  }

  /** The first word of an attempt's end stands, because a later one comes from its driver alone. */
  put(namespace: string, attempt: AttemptUsage): void {
    const attempts = this.byNamespace.get(namespace) ?? new Map<string, AttemptUsage>();
    const earlier = attempts.get(attempt.submissionID);
    if (earlier ? earlier.hasEnded : this.size >= MAX_ATTEMPTS) return;
    if (!earlier) this.size++;
    this.byNamespace.set(namespace, attempts.set(attempt.submissionID, attempt));
  }

  /** Leaves an attempt that has been put again since. */
  remove(namespace: string, removed: readonly AttemptUsage[]): void {
    const attempts = this.byNamespace.get(namespace);
    for (const attempt of removed)
      if (attempts?.get(attempt.submissionID) === attempt && attempts.delete(attempt.submissionID)) this.size--;
    if (attempts?.size === 0) this.byNamespace.delete(namespace);
  }

  /** Call this after each try to write, with whether it is pointless to wait for the next. */
  noteWrite(namespace: string, isStuck: boolean): void {
    if (isStuck) this.stuck.add(namespace);
    else this.stuck.delete(namespace);
    this.changes.emit(`written in ${namespace}`);
  }

  async untilAdded(namespace: string, submissionID: string): Promise<void> {
    const signal = AbortSignal.timeout(WAIT_LIMIT_MS);
    while (this.has(namespace, submissionID) && !this.stuck.has(namespace))
      await once(this.changes, `written in ${namespace}`, { signal }).catch(() => this.noteWrite(namespace, true));
  }
}
