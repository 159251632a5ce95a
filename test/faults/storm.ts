// Faults at random, under a load of jobs of every kind.
import { setTimeout } from "node:timers/promises";
import { KILLS, REFUSALS, type Harness } from "./harness";
import { LIVES } from "./lives";
import { WATCH_FAULTS } from "./proxy";
import type { Random } from "./random";
import { liveDisturbedAtRandom, editQuickly } from "./sweeps";

const JOBS_AT_ONCE = 24;
const SHARE_OF_WRITES = 0.25;
const REFUSALS_FOR_A_KILL = 10;
const SHARE_OF_LOST_NAMESPACES = 0.1;
const SHARE_OF_RESTARTS = 0.1;
const WRITES_BETWEEN_WATCH_FAULTS = 20;
const LONGEST_LULL_MS = 10_000;

/** Keeps jobs of every kind going until the work is done. */
export async function underLoad(harness: Harness, work: () => Promise<void>) {
  const random = harness.random.fork(`load ${harness.lives.length}`);
  const lives = [
    ...Object.entries(LIVES).map(
      ([kind, live]) =>
        () =>
          harness.live(kind, live),
    ),
    () => harness.live("burst", editQuickly),
    ...Array.from({ length: 3 }, () => () => liveDisturbedAtRandom(harness, random)),
  ];
  let started = 0;
  let isDone = false;
  const keepBusy = async () => {
    while (!isDone) await lives[started++ % lives.length]();
  };
  const jobs = Array.from({ length: harness.isQuick ? lives.length : JOBS_AT_ONCE }, keepBusy);
  await Promise.all([work().then(() => (isDone = true)), ...jobs]);
}

export async function injectAtRandom(harness: Harness, count: number) {
  const goal = harness.total + count;
  const writes = harness.random.fork("writes");
  const watches = harness.random.fork("watches");
  const faults = [...KILLS, ...Array.from({ length: REFUSALS_FOR_A_KILL }, () => REFUSALS).flat()];
  harness.onWrite = () => (writes.fraction() < SHARE_OF_WRITES ? writes.pick(faults) : undefined);
  while (harness.total < goal) {
    await Promise.all([watches.pause(1500), untilProgress(harness)]);
    const fault = watches.pick(WATCH_FAULTS);
    const kind = harness.proxy.breakWatch(fault, (items) => watches.pick(items));
    if (kind) harness.count(fault, kind);
    if (watches.fraction() < SHARE_OF_LOST_NAMESPACES) await loseNamespace(harness, watches);
    if (watches.fraction() < SHARE_OF_RESTARTS) await harness.restartGracefully();
  }
  harness.onWrite = () => undefined;
}

/** On a busy machine, faults that followed only the clock would leave the operator no time to work. */
async function untilProgress(harness: Harness) {
  const goal = harness.writes + WRITES_BETWEEN_WATCH_FAULTS;
  const deadline = performance.now() + LONGEST_LULL_MS;
  while (harness.writes < goal && performance.now() < deadline) await setTimeout(50);
}

/** Denies every call for a while, as the API server does while the operator's RoleBinding is missing. */
async function loseNamespace(harness: Harness, random: Random) {
  harness.count("namespace lost");
  harness.isNamespaceLost = true;
  harness.proxy.dropWatches();
  await random.pause(1500);
  harness.isNamespaceLost = false;
}
