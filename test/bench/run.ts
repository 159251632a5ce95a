// The time from typing `spark-operator run` to the driver pod, with the executable that users install.
import { execFileSync } from "node:child_process";
import { POD } from "../../operator/api/kinds";
import { run as execute, succeeded } from "../support/cluster";
import { writeFiles } from "../support/files";
import { median, report, secondsFor } from "./figures";
import { install } from "./install";

const RUNS = 7;

export async function run() {
  execFileSync("npm", ["run", "--silent", "build"]);
  const operator = await install();
  const { client, namespace } = operator;
  const code = writeFiles({ "main.py": "import a, b", "a.py": "", "b.py": "" });
  const args = [
    ...["dist/cli/main.js", "run", "main.py", `--code=${code}`, "--image=localhost/spark:4.1.2", "--detach"],
    ...[
      `--namespace=${namespace}`,
      `--group-prefix=${client.groupPrefix}`,
      "--conf=spark.kubernetes.scheduler.name=nobody",
    ],
  ];
  const seconds: number[] = [];
  for (let index = 0; index < RUNS; index++) {
    const untilDriver = async () => {
      // A user's shell has no compile cache.
      const name = succeeded(await execute("node", args, { env: { NODE_DISABLE_COMPILE_CACHE: "1" } })).stdout.trim();
      while (!(await client.get(POD, { namespace, name: `${name}-driver` })));
    };
    seconds.push(await secondsFor(untilDriver));
  }
  const middle = median(seconds);
  const slowest = Math.max(...seconds);
  report(
    "from the command to the driver pod",
    `${middle.toFixed(2)} s, at most ${slowest.toFixed(2)} s`,
    "under 2 s",
    slowest < 2,
  );
  await operator.remove();
}
