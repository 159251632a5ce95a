import { FairQueue } from "./fair-queue";

interface WorkerPool {
  readonly waiting: FairQueue;
  busy: number;
}

/**
 * A queue of keys to reconcile. A key is queued at most once, and is never processed by two workers at the same time.
 * Urgent keys have their own pool of workers, so that they never wait behind other keys.
 */
export class WorkQueue {
  private readonly urgent: WorkerPool = { waiting: new FairQueue(), busy: 0 };
  private readonly ordinary: WorkerPool = { waiting: new FairQueue(), busy: 0 };
  private readonly active = new Set<string>();
  private readonly addedWhileActive = new Set<string>();
  private readonly timers = new Map<string, { timer: NodeJS.Timeout; due: number }>();
  private state: "held" | "running" | "stopped" = "held";
  private whenIdle?: () => void;

  constructor(
    /** Processes one key. It must not reject. */
    private readonly work: (key: string, waitedMs: number) => Promise<void>,
    /** The number of workers in each of the two pools. */
    private readonly concurrency: number,
    private readonly isUrgent: (key: string) => boolean = () => false,
  ) {}

  get depth(): number {
    return this.urgent.waiting.size + this.ordinary.waiting.size;
  }

  add(key: string): void {
    if (this.state === "stopped") return;
    if (this.active.has(key)) this.addedWhileActive.add(key);
    else this.enqueue(key);
    // Dispatch later, because the caller may be halfway through updating the state that the worker will read.
    queueMicrotask(() => this.dispatch());
  }

  /**
   * Adds a key after a delay. If the key already has a timer, the earlier one wins. Processing a key clears its timer,
   * so each reconcile must request its own requeue.
   */
  addAfter(key: string, delayMs: number): void {
    const [due, earlier] = [performance.now() + delayMs, this.timers.get(key)];
    if (this.state === "stopped" || (earlier && earlier.due <= due)) return;
    this.clearTimer(key);
    const fire = (): void => {
      this.timers.delete(key);
      this.add(key);
    };
    // Cap the delay, because Node fires a timeout above 2^31 - 1 ms immediately.
    this.timers.set(key, { timer: setTimeout(fire, Math.min(Math.max(delayMs, 0), 2 ** 31 - 1)), due });
  }

  start(): void {
    if (this.state === "held") this.state = "running";
    this.dispatch();
  }

  /** Stops dispatching keys, and resolves when the work in progress has ended. */
  async stop(): Promise<void> {
    this.state = "stopped";
    for (const key of this.timers.keys()) this.clearTimer(key);
    if (this.active.size > 0) await new Promise<void>((resolve) => (this.whenIdle = resolve));
  }

  private enqueue(key: string): void {
    const [pool, other] = this.isUrgent(key) ? [this.urgent, this.ordinary] : [this.ordinary, this.urgent];
    pool.waiting.add(key, other.waiting.remove(key) ?? performance.now());
  }

  private clearTimer(key: string): void {
    clearTimeout(this.timers.get(key)?.timer);
    this.timers.delete(key);
  }

  private dispatch(): void {
    for (const pool of [this.urgent, this.ordinary]) {
      while (this.state === "running" && pool.busy < this.concurrency && pool.waiting.size > 0) {
        const [key, addedAt] = pool.waiting.take()!;
        pool.busy++;
        this.active.add(key);
        this.clearTimer(key);
        void this.work(key, performance.now() - addedAt).finally(() => this.finish(key, pool));
      }
    }
  }

  private finish(key: string, pool: WorkerPool): void {
    pool.busy--;
    this.active.delete(key);
    if (this.addedWhileActive.delete(key)) this.enqueue(key);
    if (this.active.size === 0) this.whenIdle?.();
    this.dispatch();
  }
}
