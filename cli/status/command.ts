import { setTimeout } from "node:timers/promises";
import { parseArgs } from "node:util";
import { dnsLabel, integer, oneOf } from "../../operator/api/fields";
import { parseInput, refuse } from "../../operator/api/invalid-input";
import { messageOf } from "../../operator/kube/api-error";
import { CLUSTER_OPTIONS, connectAsUser } from "../jobs/user-cluster";
import { plain, together, type Check } from "./check";
import { checkInstall, inOrder } from "./check-install";
import { findInstalls } from "./find-installs";
import { EXIT_CODES, formatText, healthOf } from "./report";
import { withStack, type InstallFlags } from "./stack-flags";

const MAX_WAIT_SECONDS = 3600;
const RETRY_MS = 2000;

export const HELP = `Usage: spark-operator status [OPTION...]

Check an install, and print each fault with its remedy. It changes nothing, and skips what your rights forbid.
Exit with 0 if the install is healthy, 2 if it is not, and 1 if that cannot be told.

Options:
  -n, --namespace NAME       Check only this job namespace. Default: all, or the context's if you may not see them
  --context NAME             The kubeconfig's context. Default: the current one
  --group-prefix PREFIX      The install's crds.groupPrefix, if the cluster has several installs
  --operator-namespace NAME  The operator's namespace, if you may not search for it, or to check one shard
  --stack NAME               Take the last three from Pulumi.NAME.yaml
  --fail-on any|install      With install, faults of users' jobs are shown but leave the exit code alone. Default any
  --wait SECONDS             Check again until the install is healthy, for at most this long
  -o, --output text|json     Default text
`;

const OPTIONS = {
  ...CLUSTER_OPTIONS,
  "operator-namespace": { type: "string" },
  stack: { type: "string" },
  "fail-on": { type: "string", default: "any" },
  wait: { type: "string", default: "0" },
  output: { type: "string", short: "o", default: "text" },
} as const;

export async function run(args: string[]): Promise<number> {
  const { values } = parseArgs({ args, options: OPTIONS });
  const output = parseInput(oneOf("text", "json"), values.output, { root: "--output" });
  const failOn = parseInput(oneOf("any", "install"), values["fail-on"], { root: "--fail-on" });
  const deadline = Date.now() + parseInput(integer(0, MAX_WAIT_SECONDS), values.wait, { root: "--wait" }) * 1000;
  const checkOnce = await checkerFor(withStack(values));
  let checks = await checkOnce();
  while (healthOf(checks, failOn) !== "healthy" && Date.now() < deadline) {
    await setTimeout(RETRY_MS);
    checks = await checkOnce();
  }
  const health = healthOf(checks, failOn);
  process.stdout.write(
    output === "json" ? `${JSON.stringify({ health, checks }, undefined, 2)}\n` : formatText(checks, health),
  );
  return EXIT_CODES[health];
}

async function checkerFor(flags: InstallFlags): Promise<() => Promise<Check[]>> {
  const home = parseInput(dnsLabel.optional(), flags["operator-namespace"], { root: "--operator-namespace" });
  const { client, namespace } = await connectAsUser(flags, { isQuiet: true });
  const options = { ownNamespace: namespace, onlyNamespace: flags.namespace && namespace };
  const read = async (): Promise<Check[]> => {
    const installs = flags.stack
      ? [{ namespace: home!, groupPrefix: client.groupPrefix }]
      : await findInstalls(client, home);
    return inOrder(await together(...installs.map((install) => checkInstall(client, install, options))));
  };
  return async () => {
    const checks = await read().catch((error: unknown) => {
      throw new Error(`Cannot tell: ${plain(messageOf(error))}`, { cause: error });
    });
    const isChecked = checks.some(({ subject, result }) => subject.startsWith(`${namespace}/`) || result === "fault");
    if (flags.namespace && !isChecked)
      refuse("--namespace", namespace, "is not a job namespace of the install: check it, or add it to jobNamespaces");
    return checks;
  };
}
