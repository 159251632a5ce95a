import { createHash } from "node:crypto";
import { setTimeout } from "node:timers/promises";

/** A seeded stream of choices. Each part of the harness has its own, so that one's timing does not shift another's. */
export class Random {
  private drawn = 0;

  constructor(private readonly seed: string) {}

  fraction() {
    return createHash("sha256").update(`${this.seed}/${this.drawn++}`).digest().readUInt32BE() / 2 ** 32;
  }

  pick<Item>(items: readonly Item[]) {
    return items[Math.floor(this.fraction() * items.length)];
  }

  pause(mostMs: number) {
    return setTimeout(this.fraction() * mostMs);
  }

  fork(name: string) {
    return new Random(`${this.seed}/${name}`);
  }
}
