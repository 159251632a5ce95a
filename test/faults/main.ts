// Usage: npm run faults -- [--seed 1] [--faults 1000] [--quick] [--only PHASE]... [--plant BUG]
import { parseArgs } from "node:util";
import { integer, oneOf } from "../../operator/api/fields";
import { parseInput } from "../../operator/api/invalid-input";
import { messageOf } from "../../operator/kube/api-error";
import { deleteBeforeRestart, deleteUnwatched } from "./deletions";
import { Harness } from "./harness";
import { jobIn } from "./journal";
import { LIVES } from "./lives";
import { BUGS } from "./operators";
import {
  freezeLeader,
  killLeader,
  killPulumi,
  restartApiServer,
  restartGarbageCollector,
  TAKE_OVER_LIMIT_SECONDS,
} from "./outages";
import { Random } from "./random";
import { injectAtRandom, underLoad } from "./storm";
import { sweepActions, sweepKills } from "./sweeps";

const OUTAGE_ROUNDS = 3;
const PULUMI_KILLS = 5;
const RESTORES = 10;

const { values } = parseArgs({
  options: {
    seed: { type: "string", default: "1" },
    faults: { type: "string", default: "1000" },
    quick: { type: "boolean", default: false },
    only: { type: "string", multiple: true },
    plant: { type: "string" },
  },
});
const violation = Promise.withResolvers<never>();
const harness = new Harness(new Random(values.seed), values.quick, (message) => violation.reject(new Error(message)));
const live = (kind: string) => harness.live(kind, LIVES[kind]);

/** In the order in which they run. */
const PHASES = {
  actions: () => sweepActions(harness),
  unwatched: () => deleteUnwatched(harness),
  restores: () => Promise.all(Array(RESTORES).fill(["restored", "restored", "restoredschedule"]).flat().map(live)),
  restart: () => deleteBeforeRestart(harness),
  kills: () => sweepKills(harness),
  // It makes up the number of faults, and has at least a third of them.
  random: (faults: number) =>
    underLoad(harness, () => injectAtRandom(harness, Math.max(faults - harness.total, faults / 3))),
  outages: () => underLoad(harness, outages).then(restartGarbageCollector),
  pulumi: () => killPulumi(harness.random.fork("pulumi"), PULUMI_KILLS, (fault) => harness.count(fault)),
};
type Phase = keyof typeof PHASES;
/** The phases of a quick run. Those that kill no process share their time, and `random` has restores. */
const QUICK: Phase[][] = [["actions", "unwatched", "restart"], ["kills"], ["random"]];

async function outages() {
  for (let round = 0; round < OUTAGE_ROUNDS; round++) {
    const seconds = await killLeader(harness);
    console.log(`The next leader took over after ${seconds.toFixed(1)} s`);
    if (seconds > TAKE_OVER_LIMIT_SECONDS) harness.violate(`that is over ${TAKE_OVER_LIMIT_SECONDS} s`);
    await freezeLeader(harness);
    await restartApiServer(harness);
  }
}

async function trial() {
  const faults = parseInput(integer(1, 100_000), values.faults, { root: "--faults" });
  const names = Object.keys(PHASES) as [Phase];
  const only = values.only?.map((name) => parseInput(oneOf(...names), name, { root: "--only" }));
  await harness.start(
    parseInput(oneOf(...(Object.keys(BUGS) as [string])).optional(), values.plant, { root: "--plant" }),
  );
  const chosen = names.filter((name) => only?.includes(name) ?? true).map((name) => [name]);
  for (const phases of values.quick && !only ? QUICK : chosen) {
    const started = performance.now();
    await Promise.all(phases.map((phase) => PHASES[phase](faults)));
    await harness.checkRecords(["random", "outages"].includes(phases[0]) ? "stormy" : "calm");
    console.log(`${phases.join(", ")}: ${((performance.now() - started) / 1000).toFixed(0)} s`);
  }
  // A fresh operator gets its chance to run a finished job again.
  harness.operators.restart(harness.operators.newest);
  await live("succeeds");
  await harness.checkLast();
}

async function main() {
  const failure = await Promise.race([trial(), violation.promise]).then(() => undefined, messageOf);
  const job = failure && jobIn(failure);
  if (job) console.log(`The history of ${job}, in seconds since the start:\n${harness.journal.historyOf(job)}\n`);
  const faults = Object.entries(harness.injected).sort();
  const checks = [...(harness.records?.summary() ?? []), ...(harness.totals?.summary() ?? [])];
  const rows = [...faults.map(([fault, count]) => [count, fault]), ["", ""], ...checks];
  for (const [count, text] of rows) console.log(`${String(count).padStart(5)}  ${text}`);
  const totals = `${harness.lives.length} jobs, ${harness.total} faults, ${(performance.now() / 1000).toFixed(0)} s`;
  console.log(`Seed ${values.seed}, ${totals}, ${failure ? `VIOLATION: ${failure}` : "no violation"}`);
  await harness.stop().finally(() => process.exit(failure ? 1 : 0));
}

void main();
