import { FairQueue } from "./fair-queue";
import { refOf } from "./keys";

interface WorkerPool {
  readonly waiting: FairQueue;
  readonly workers: number;
  /** The keys in progress. */
  readonly busy: Set<string>;
}

const poolOf = (workers: number): WorkerPool => ({ waiting: new FairQueue(), workers, busy: new Set() });

/**
 * Takes the next key that the pool has room for. While every worker is busy, a namespace with no key in progress gets
 * an extra worker, so that another namespace's slow reconciles cannot make it wait.
 */
function takeNext({ waiting, workers, busy }: WorkerPool): [key: string, addedAt: number] | undefined {
  if (busy.size < workers) return waiting.take();
  if (busy.size >= 2 * workers || waiting.size === 0) return undefined;
  const served = new Set([...busy].map((key) => refOf(key).namespace));
  return waiting.take((namespace) => !served.has(namespace));
}

/**
 * A queue of keys to reconcile. A key is queued at most once, and is never processed by two workers at the same time.
 * Urgent keys have their own pool of workers, so that they never wait behind other keys. Bulky keys have a pool
 * of one worker, which bounds the memory that their objects take.
 */
export class WorkQueue {
  private readonly pools: Record<"urgent" | "ordinary" | "bulky", WorkerPool>;
  private readonly active = new Set<string>();
  private readonly addedWhileActive = new Set<string>();
  private readonly timers = new Map<string, { timer: NodeJS.Timeout; due: number }>();
  private state: "held" | "running" | "stopped" = "held";
  private whenIdle?: () => void;

  constructor(
    /** Processes one key. It must not reject. */
    private readonly work: (key: string, waitedMs: number) => Promise<void>,
    /** The number of workers for urgent keys, and again for ordinary keys. */
    concurrency: number,
    private readonly isUrgent: (key: string) => boolean = () => false,
    private readonly isBulky: (key: string) => boolean = () => false,
  ) {
    this.pools = { urgent: poolOf(concurrency), ordinary: poolOf(concurrency), bulky: poolOf(1) };
  }

  get depth(): number {
    return Object.values(this.pools).reduce((sum, { waiting }) => sum + waiting.size, 0);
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
    const due = performance.now() + delayMs;
    const earlier = this.timers.get(key);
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
    const pool = this.isBulky(key) ? this.pools.bulky : this.pools[this.isUrgent(key) ? "urgent" : "ordinary"];
    const others = Object.values(this.pools).filter((each) => each !== pool);
    const [addedAt = performance.now()] = others.flatMap(({ waiting }) => waiting.remove(key) ?? []);
    pool.waiting.add(key, addedAt);
  }

  private clearTimer(key: string): void {
    clearTimeout(this.timers.get(key)?.timer);
    this.timers.delete(key);
  }

  private dispatch(): void {
    if (this.state !== "running") return;
    for (const pool of Object.values(this.pools)) {
      for (let next = takeNext(pool); next; next = takeNext(pool)) {
        const [key, addedAt] = next;
        pool.busy.add(key);
        this.active.add(key);
        this.clearTimer(key);
        void this.work(key, performance.now() - addedAt).finally(() => this.finish(key, pool));
      }
    }
  }

  private finish(key: string, pool: WorkerPool): void {
    pool.busy.delete(key);
    this.active.delete(key);
    if (this.addedWhileActive.delete(key)) this.enqueue(key);
    if (this.active.size === 0) this.whenIdle?.();
    this.dispatch();
  }
}
