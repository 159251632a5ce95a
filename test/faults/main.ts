// Usage: npm run faults -- [--seed 1] [--faults 1000] [--quick] [--plant no-wait|random-id]
import { parseArgs } from "node:util";
import { integer, oneOf } from "../../operator/api/fields";
import { parseInput } from "../../operator/api/invalid-input";
import { messageOf } from "../../operator/kube/api-error";
import { Harness } from "./harness";
import { BUGS } from "./operators";
import { freezeLeader, killLeader, killPulumi, restartApiServer, TAKE_OVER_LIMIT_SECONDS } from "./outages";
import { Random } from "./random";

const OUTAGE_ROUNDS = 3;
const PULUMI_KILLS = 5;

const { values } = parseArgs({
  options: {
    seed: { type: "string", default: "1" },
    faults: { type: "string", default: "1000" },
    quick: { type: "boolean", default: false },
    plant: { type: "string" },
  },
});
const violation = Promise.withResolvers<never>();
const harness = new Harness(new Random(values.seed), (message) => violation.reject(new Error(message)));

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
  const count = parseInput(integer(1, 100_000), values.faults, { root: "--faults" });
  await harness.start(
    parseInput(oneOf(...(Object.keys(BUGS) as [string])).optional(), values.plant, { root: "--plant" }),
  );
  await harness.underLoad(() => harness.injectAtRandom(count));
  for (const kind of values.quick ? ["succeeds"] : ["succeeds", "retries", "suspended", "expires"])
    await harness.sweep(kind);
  if (!values.quick) await harness.underLoad(outages);
  await harness.conclude();
  if (!values.quick) await killPulumi(harness.random.fork("pulumi"), PULUMI_KILLS, (fault) => harness.count(fault));
}

async function main() {
  const failure = await Promise.race([trial(), violation.promise]).then(() => undefined, messageOf);
  for (const [fault, count] of Object.entries(harness.injected).sort())
    console.log(`${String(count).padStart(5)}  ${fault}`);
  const verdict = failure ? `VIOLATION: ${failure}` : "no violation";
  console.log(`Seed ${values.seed}, ${harness.lives.length} jobs, ${harness.total} faults, ${verdict}`);
  await harness.stop().finally(() => process.exit(failure ? 1 : 0));
}

void main();
