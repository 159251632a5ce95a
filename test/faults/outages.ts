// The faults that each take many seconds, and so are left to the long run.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { Job, tinySpec } from "../support/applications";
import { eventually, kubectl, run, succeeded, unique } from "../support/cluster";
import { tinyServer } from "../support/history";
import { otherStack, pulumi } from "../support/pulumi";
import { signalService } from "../support/sandbox-services";
import type { Harness } from "./harness";
import type { Random } from "./random";

export const TAKE_OVER_LIMIT_SECONDS = 20;

/** Stops the leader in the middle of a reconcile. Gives its name, and how long the next took to take over. */
async function depose(harness: Harness, signal: NodeJS.Signals) {
  harness.operators.start(unique("standby"));
  await setTimeout(3000);
  const former = await new Promise<string>((resolve) => {
    harness.onWrite = ({ caller }) => {
      harness.onWrite = () => undefined;
      harness.operators.signal(caller, signal);
      return void resolve(caller);
    };
  });
  const since = performance.now();
  await eventually(() => harness.leader !== former || Promise.reject(new Error("no replica took over")));
  return { former, seconds: (performance.now() - since) / 1000 };
}

export async function killLeader(harness: Harness) {
  const { seconds } = await depose(harness, "SIGKILL");
  harness.count("leader killed");
  return seconds;
}

export async function freezeLeader(harness: Harness) {
  const { former } = await depose(harness, "SIGSTOP");
  harness.count("leader frozen");
  await harness.random.pause(5000);
  harness.onWrite = ({ caller, method, url }) =>
    caller === former ? void harness.violate(`a former leader woke and wrote: ${method} ${url}`) : undefined;
  harness.operators.signal(former, "SIGCONT");
  await setTimeout(5000);
  harness.operators.signal(former, "SIGKILL");
}

/** The sandbox starts it again. */
export async function restartApiServer(harness: Harness) {
  await signalService("kube-apiserver", "SIGKILL");
  harness.count("API server restarted");
  await setTimeout(1000);
  await eventually(() => kubectl("get", "--raw=/readyz"));
  await setTimeout(5000);
}

/** Until it restarts, it keeps the objects of a job that was replaced while the API server's restart broke its watch. */
export const restartGarbageCollector = () => signalService("kube-controller-manager", "SIGKILL");

/** Kills `pulumi up` a few steps into its work, again and again. One more must then leave a working install. */
export async function killPulumi(random: Random, kills: number, count: (fault: string) => void) {
  const [groupPrefix, namespace] = [unique("trial"), unique("killed")];
  const stack = await otherStack(groupPrefix, {
    crds: { groupPrefix, keepOnDestroy: false },
    namespace: `${namespace}-operator`,
    jobNamespaces: [namespace],
    historyServers: { past: { spec: tinyServer() } },
  });
  const flags = [`--stack=${stack.name}`, "--non-interactive"];
  for (let round = 0; round < kills; round++) {
    const args = ["up", "--yes", "--skip-preview", ...flags, `--config-file=${stack.fileWith()}`];
    const doomed = spawn("pulumi", args, { detached: true, stdio: ["ignore", "pipe", "ignore"] });
    let steps = 1 + Math.floor(random.fraction() * 12);
    doomed.stdout.on("data", (chunk) => {
      if (steps > 0 && (steps -= String(chunk).split(" creating ").length - 1) <= 0)
        process.kill(-doomed.pid!, "SIGKILL");
    });
    const [, signal] = await once(doomed, "exit");
    if (signal) count("pulumi up killed");
    await run("pulumi", ["cancel", "--yes", ...flags]);
  }
  await stack.up();
  succeeded(await pulumi(["preview", "--expect-no-changes", flags[0]], stack.fileWith()));
  await (await Job.create(tinySpec("true"), { namespace, groupPrefix })).reaches("COMPLETED");
  await stack.destroy();
  await kubectl("delete", "namespace", namespace, "--wait=false");
}
