// Usage: npm run bench -- [--count 500] [--runs 3]
import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";
import { integer } from "../../operator/api/fields";
import { parseInput } from "../../operator/api/invalid-input";
import { messageOf } from "../../operator/kubernetes/api-error";
import { createNamespace, kubectl, sandboxClient, unique } from "../support/cluster";
import { submissionsPerMinute, submitByHand } from "./burst";

const TARGET_SHARE = 0.4;

const median = (values: number[]) => {
  const sorted = values.toSorted((left, right) => left - right);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
};

const describe = (operator: number, ceiling: number, share: number) =>
  `operator ${operator.toFixed(0)} a minute, ceiling ${ceiling.toFixed(0)} a minute, ${(share * 100).toFixed(0)}%`;

async function main() {
  const { values } = parseArgs({
    options: { count: { type: "string", default: "500" }, runs: { type: "string", default: "3" } },
  });
  const count = parseInput(integer(1, 10_000), values.count, { root: "--count" });
  const runs = parseInput(integer(1, 20), values.runs, { root: "--runs" });
  const client = await sandboxClient();
  const unserved = await createNamespace(unique("ceiling"));
  console.log(`Bursts of ${count} applications on ${availableParallelism()} cores`);

  const results: number[][] = [];
  for (let run = 1; run <= runs; run++) {
    const ceiling = await submissionsPerMinute(client, { namespace: unserved, count, submit: submitByHand });
    const operator = await submissionsPerMinute(client, { namespace: "default", count });
    results.push([operator, ceiling, operator / ceiling]);
    console.log(`run ${run}: ${describe(operator, ceiling, operator / ceiling)}`);
  }
  await kubectl("delete", "namespace", unserved, "--wait=false");

  const [operator, ceiling, share] = [0, 1, 2].map((column) => median(results.map((row) => row[column])));
  console.log(`median: ${describe(operator, ceiling, share)} (target ${TARGET_SHARE * 100}%)`);
  if (share < TARGET_SHARE) process.exitCode = 1;
}

main().catch((error) => {
  console.error(messageOf(error));
  process.exit(1);
});
