import { FairQueue } from "./fair-queue";

interface Lane {
  readonly waiting: FairQueue;
  busy: number;
}

/**
 * Keys that wait for work. A key waits at most once, and is never worked on twice at the same time. Urgent keys have
 * workers of their own, so that they never wait behind the others.
 */
export class WorkQueue {
  private readonly urgent: Lane = { waiting: new FairQueue(), busy: 0 };
  private readonly ordinary: Lane = { waiting: new FairQueue(), busy: 0 };
  private readonly active = new Set<string>();
  private readonly addedWhileActive = new Set<string>();
  private readonly timers = new Map<string, { timer: NodeJS.Timeout; due: number }>();
  private state: "held" | "running" | "stopped" = "held";
  private whenIdle?: () => void;

  constructor(
    /** Must not reject. */
    private readonly work: (key: string, waitedMs: number) => Promise<void>,
    /** Of each of the two lanes. */
    private readonly concurrency: number,
    private readonly isUrgent: (key: string) => boolean = () => false,
  ) {}

  get depth(): number {
    return this.urgent.waiting.size + this.ordinary.waiting.size;
  }

  add(key: string): void {
    if (this.state === "stopped") return;
    if (this.active.has(key)) this.addedWhileActive.add(key);
    else this.line(key);
    // Not at once: whoever adds a key may be halfway through updating what the work will read.
    queueMicrotask(() => this.dispatch());
  }

  /** The sooner of two timers holds. Any pass over the key clears it, so each pass says anew when it wants the next. */
  addAfter(key: string, delayMs: number): void {
    const [due, earlier] = [performance.now() + delayMs, this.timers.get(key)];
    if (this.state === "stopped" || (earlier && earlier.due <= due)) return;
    this.clearTimer(key);
    const fire = (): void => {
      this.timers.delete(key);
      this.add(key);
    };
    // Node fires a longer timeout at once.
    this.timers.set(key, { timer: setTimeout(fire, Math.min(Math.max(delayMs, 0), 2 ** 31 - 1)), due });
  }

  start(): void {
    if (this.state === "held") this.state = "running";
    this.dispatch();
  }

  /** Starts nothing more, and resolves when the work under way has ended. */
  async stop(): Promise<void> {
    this.state = "stopped";
    for (const key of this.timers.keys()) this.clearTimer(key);
    if (this.active.size > 0) await new Promise<void>((resolve) => (this.whenIdle = resolve));
  }

  private line(key: string): void {
    const [lane, other] = this.isUrgent(key) ? [this.urgent, this.ordinary] : [this.ordinary, this.urgent];
    lane.waiting.add(key, other.waiting.remove(key) ?? performance.now());
  }

  private clearTimer(key: string): void {
    clearTimeout(this.timers.get(key)?.timer);
    this.timers.delete(key);
  }

  private dispatch(): void {
    for (const lane of [this.urgent, this.ordinary]) {
      while (this.state === "running" && lane.busy < this.concurrency && lane.waiting.size > 0) {
        const [key, since] = lane.waiting.take()!;
        lane.busy++;
        this.active.add(key);
        this.clearTimer(key);
        void this.work(key, performance.now() - since).finally(() => this.finish(key, lane));
      }
    }
  }

  private finish(key: string, lane: Lane): void {
    lane.busy--;
    this.active.delete(key);
    if (this.addedWhileActive.delete(key)) this.line(key);
    if (this.active.size === 0) this.whenIdle?.();
    this.dispatch();
  }
}
