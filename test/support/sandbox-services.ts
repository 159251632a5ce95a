import { readlinkSync } from "node:fs";
import { run, succeeded } from "./cluster";

const networkOf = (pid: string) => readlinkSync(`/proc/${pid}/ns/net`);

/** Signals a service of this sandbox. The machine may run other clusters, which are in other networks. */
export async function signalService(name: string, signal: NodeJS.Signals) {
  // Linux keeps 15 characters of a process's name.
  const { stdout } = succeeded(await run("pgrep", ["--exact", name.slice(0, 15)]));
  process.kill(
    Number(
      stdout
        .trim()
        .split("\n")
        .find((pid) => networkOf(pid) === networkOf("self")),
    ),
    signal,
  );
}
