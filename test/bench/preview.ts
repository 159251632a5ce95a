// A preview of the stack `local` that finds no changes, beside one of a program with as many plain ConfigMaps.
import { kubectl, run, succeeded, unique } from "../support/cluster";
import { median, report, secondsFor } from "./figures";
import { projectOf } from "./pulumi";

const pulumi = (args: string[], env = {}) => run("pulumi", [...args, "--non-interactive"], { env }).then(succeeded);

export async function preview({ runs }: { runs: number }) {
  await pulumi(["up", "--yes", "--skip-preview"]);
  const { resources } = JSON.parse((await pulumi(["stack", "export"])).stdout).deployment;
  // The other program has a stack and a provider too.
  const count = resources.length - 2;
  const namespace = unique("trial");
  const project = projectOf("test/bench/preview-program.ts");
  const inPlain = (args: string[]) =>
    pulumi([...args, `--cwd=${project}`, `--stack=${namespace}`], { NAMESPACE: namespace, COUNT: String(count) });
  await kubectl("create", "namespace", namespace);
  await inPlain(["stack", "init", "--no-select"]);
  await inPlain(["up", "--yes", "--skip-preview"]);

  const args = ["preview", "--expect-no-changes"];
  const pair = async () => [await secondsFor(() => pulumi(args)), await secondsFor(() => inPlain(args))];
  // The first pair fills the caches of compiled code.
  await pair();
  const pairs: number[][] = [];
  while (pairs.length < runs) pairs.push(await pair());
  const [ours, plain] = [0, 1].map((side) => median(pairs.map((each) => each[side])).toFixed(1));
  const ratio = median(pairs.map(([left, right]) => left / right));
  report(
    `A preview with no changes, beside ${count} ConfigMaps`,
    `${ours} s beside ${plain} s, or ${ratio.toFixed(2)} times as long`,
    "at most 1.5",
    ratio <= 1.5,
  );
  await kubectl("delete", "namespace", namespace, "--wait=false");
}
