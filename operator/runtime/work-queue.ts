/** Keys that wait for work. A key waits at most once, and is never worked on twice at the same time. */
export class WorkQueue {
  /** With the time since which each has waited. */
  private readonly waiting = new Map<string, number>();
  private readonly active = new Set<string>();
  private readonly addedWhileActive = new Set<string>();
  private readonly timers = new Map<string, NodeJS.Timeout>();
  private state: "held" | "running" | "stopped" = "held";
  private whenIdle?: () => void;

  constructor(
    /** Must not reject. */
    private readonly work: (key: string, waitedMs: number) => Promise<void>,
    private readonly concurrency: number,
  ) {}

  get depth(): number {
    return this.waiting.size;
  }

  add(key: string): void {
    if (this.state === "stopped") return;
    if (this.active.has(key)) this.addedWhileActive.add(key);
    else if (!this.waiting.has(key)) this.waiting.set(key, performance.now());
    // Not at once: whoever adds a key may be halfway through updating what the work will read.
    queueMicrotask(() => this.dispatch());
  }

  /** Replaces the key's timer. Any pass over the key clears it, so each pass says anew when it wants the next. */
  addAfter(key: string, delayMs: number): void {
    if (this.state === "stopped") return;
    clearTimeout(this.timers.get(key));
    // Node fires a longer timeout at once.
    const timer = setTimeout(() => this.add(key), Math.min(delayMs, 2 ** 31 - 1));
    this.timers.set(key, timer);
  }

  start(): void {
    if (this.state === "held") this.state = "running";
    this.dispatch();
  }

  /** Starts nothing more, and resolves when the work under way has ended. */
  async stop(): Promise<void> {
    this.state = "stopped";
    for (const timer of this.timers.values()) clearTimeout(timer);
    if (this.active.size > 0) await new Promise<void>((resolve) => (this.whenIdle = resolve));
  }

  private dispatch(): void {
    for (const [key, since] of this.waiting) {
      if (this.state !== "running" || this.active.size >= this.concurrency) return;
      this.waiting.delete(key);
      this.active.add(key);
      clearTimeout(this.timers.get(key));
      this.timers.delete(key);
      void this.work(key, performance.now() - since).finally(() => this.finish(key));
    }
  }

  private finish(key: string): void {
    this.active.delete(key);
    if (this.addedWhileActive.delete(key)) this.waiting.set(key, performance.now());
    if (this.active.size === 0) this.whenIdle?.();
    this.dispatch();
  }
}
