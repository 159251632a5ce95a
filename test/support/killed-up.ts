import { spawn } from "node:child_process";
import { once } from "node:events";
import { eventually, run } from "./cluster";

/** Runs `pulumi` with these arguments, and kills it and its plugins once `gate` passes. The stack stays locked. */
export async function killPulumiAt(gate: () => Promise<unknown>, args: string[], env = {}) {
  const doomed = spawn("pulumi", args, { env: { ...process.env, ...env }, detached: true, stdio: "ignore" });
  const exit = once(doomed, "exit");
  try {
    await eventually(gate);
  } finally {
    doomed.kill("SIGKILL");
    await exit;
    // Pulumi's plugins outlive it, each in its own process group, but in the session that `detached` began.
    const plugins = (await run("ps", ["-o", "pid=", "--sid", String(doomed.pid)])).stdout.match(/\d+/g);
    if (plugins) await run("kill", ["-KILL", ...plugins]);
  }
}
