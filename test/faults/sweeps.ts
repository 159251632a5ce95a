// Faults that strike at a chosen write of a job's life, with a job for each write.
import { setTimeout } from "node:timers/promises";
import type { Harness, Trap } from "./harness";
import { READING_MS } from "./leaders";
import { retries, type Life } from "./life";
import { LIVES } from "./lives";
import type { Random } from "./random";

const JOBS_AT_ONCE = 40;
/** A job that has had no write for this long has had its last. */
const QUIET_MS = 1000;
const SIDES = ["before", "after"] as const;
const KILLED_LIVES = ["succeeds", "retries", "suspended", "expires"];

/** What a user does. Each may cost the job one more driver. */
const ACTIONS = {
  edited: (life: Life) => life.edit(),
  suspended: (life: Life) => life.suspend(),
  deleted: (life: Life) => life.delete(),
  async replaced(life: Life) {
    await life.delete();
    await life.create();
  },
};
/** What keeps the operator from acting, from the chosen write until the driver has ended. */
const HOLDS = ["", "status writes denied", "the operator down"] as const;

interface Plan extends Pick<Trap, "earlierWrites" | "side"> {
  /** How many of its drivers fail. */
  readonly failures: number;
  readonly action: keyof typeof ACTIONS;
  readonly hold: (typeof HOLDS)[number];
}

const writesOf = (count: number) =>
  Array.from({ length: count }, (_, earlierWrites) => SIDES.map((side) => ({ earlierWrites, side }))).flat();

async function untilQuiet(harness: Harness, life: Life) {
  let writes;
  do {
    writes = harness.writesOf(life);
    await setTimeout(QUIET_MS);
  } while (harness.writesOf(life) > writes);
  return writes;
}

async function countWrites(harness: Harness, kind: string) {
  const life = harness.newLife(kind);
  await LIVES[kind](life);
  return untilQuiet(harness, life);
}

async function inParallel<Item>(items: Item[], work: (item: Item) => Promise<void>) {
  const worker = async () => {
    while (items.length > 0) await work(items.shift()!);
  };
  await Promise.all(Array.from({ length: JOBS_AT_ONCE }, worker));
}

async function untilDriversEnd(life: Life) {
  // A driver that is being created has this long to appear.
  await setTimeout(500);
  const isStopping = ({ pod }: any) => life.world.witness.pods.get(pod.metadata)?.metadata.deletionTimestamp;
  await life.until("its driver's end", () =>
    life.drivers.every((each) => each.result ?? each.goneAt ?? isStopping(each)),
  );
}

/** `proceed` lets the trapped write go on. */
async function strike(harness: Harness, life: Life, { action, hold }: Plan, proceed: () => void) {
  const act = async () => {
    harness.count(`${action} at a write${hold && `, with ${hold}`}`, life.ref.name);
    life.driversAllowed++;
    await ACTIONS[action](life);
  };
  if (!hold) return act().then(proceed);
  const whileHeld = async () => {
    const actsFirst = life.random.fraction() < 0.3;
    if (actsFirst) await act();
    proceed();
    await untilDriversEnd(life);
    if (hold === "status writes denied") await setTimeout(READING_MS + 200);
    if (!actsFirst) await act();
  };
  await (hold === "the operator down" ? harness.whileDown(whileHeld) : harness.whileStatusDenied(life, whileHeld));
}

const liveDisturbed = (harness: Harness, plan: Plan) =>
  harness.live(plan.action, (life) => disturb(harness, life, plan));

async function disturb(harness: Harness, life: Life, plan: Plan) {
  harness.journal.add(`plan: ${JSON.stringify(plan)}`, life.ref.name);
  const sprung = Promise.withResolvers<void>();
  const proceed = Promise.withResolvers<void>();
  harness.traps.set(life.ref.name, { ...plan, spring: () => (sprung.resolve(), proceed.promise) });
  life.runEveryDriver(plan.failures);
  await life.create(retries(5));
  // The number of writes varies, so the chosen one may never come.
  const ended = life.until("the chosen write", () => life.drivers.some((driver) => driver.hasFinishedApplication));
  await Promise.race([sprung.promise, ended.then(() => untilQuiet(harness, life))]);
  harness.traps.delete(life.ref.name);
  await strike(harness, life, plan, proceed.resolve);
  if (plan.action === "suspended") await life.resumeOnceSuspended();
  await life.ends();
}

/** A burst of edits, some of them suspensions and resumptions. */
export async function editQuickly(life: Life) {
  life.runEveryDriver();
  await life.create();
  for (let edits = life.random.pick([3, 5, 8]); edits > 0; edits--) {
    await life.random.pause(life.random.pick([30, 150, 800]));
    life.world.count("edited in a burst", life.ref.name);
    life.driversAllowed++;
    if (life.random.fraction() < 0.75) await life.edit();
    else {
      await life.suspend();
      await life.random.pause(150);
      await life.resume();
    }
  }
  await life.ends();
}

/** Leaves out the operator's downtime, which would hold up every other job. */
export function liveDisturbedAtRandom(harness: Harness, random: Random) {
  const failures = random.pick([0, 1]);
  return liveDisturbed(harness, {
    ...random.pick(writesOf(10 * (failures + 1))),
    failures,
    action: random.pick(Object.keys(ACTIONS) as Plan["action"][]),
    hold: random.pick(HOLDS.slice(0, 2)),
  });
}

/** A quick run takes a few plans of each action and hold. Most of them strike while the job is being submitted. */
async function plansFor(harness: Harness, holds: readonly Plan["hold"][]) {
  const random = harness.random.fork(`plans ${holds}`);
  const pairs = holds.flatMap((hold) => Object.keys(ACTIONS).map((action: any) => ({ hold, action })));
  if (harness.isQuick)
    return pairs.flatMap((pair): Plan[] => [
      { ...pair, failures: 0, earlierWrites: 1, side: "after" },
      { ...pair, failures: 0, ...random.pick(writesOf(8)) },
    ]);
  const counts = await Promise.all(["succeeds", "retries"].map((kind) => countWrites(harness, kind)));
  return counts.flatMap((count, failures) =>
    writesOf(count).flatMap((write) => pairs.map((pair): Plan => ({ ...pair, ...write, failures }))),
  );
}

/** No process is killed here, so no record may be lost. */
export async function sweepActions(harness: Harness) {
  const bursts = Array.from({ length: harness.isQuick ? 3 : 30 }, () => () => harness.live("burst", editQuickly));
  const plans = await plansFor(harness, ["", "status writes denied"]);
  await inParallel([...bursts, ...plans.map((plan) => () => liveDisturbed(harness, plan))], (live) => live());
}

/** Kills the operator before and after each write of a life in turn. It comes back at once, or after a user's action. */
export async function sweepKills(harness: Harness) {
  const kill = async (life: Life, kind: string, write: Pick<Trap, "earlierWrites" | "side">) => {
    const spring = () => harness.whileDown(async () => harness.count(`killed ${write.side} a write`, life.ref.name));
    harness.traps.set(life.ref.name, { ...write, spring });
    await LIVES[kind](life);
    await untilQuiet(harness, life);
    harness.traps.delete(life.ref.name);
  };
  const killsOf = async (kind: string) =>
    writesOf(await countWrites(harness, kind)).map(
      (write) => () => harness.live(kind, (life) => kill(life, kind, write)),
    );
  const [plans, ...kills] = await Promise.all([
    plansFor(harness, ["the operator down"]),
    ...KILLED_LIVES.slice(0, harness.isQuick ? 1 : undefined).map(killsOf),
  ]);
  await inParallel([...kills.flat(), ...plans.map((plan) => () => liveDisturbed(harness, plan))], (live) => live());
}
