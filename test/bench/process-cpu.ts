// Where the machine's CPU time goes during some work.
import { readdirSync, readFileSync } from "node:fs";

/** By the name that Linux gives a process, which is cut to 15 characters. Node 24 calls itself MainThread. */
const GROUPS: Record<string, string> = {
  MainThread: "operator and clients",
  "kube-apiserver": "API server",
  etcd: "etcd",
  "kube-controller": "controller manager",
};

/** Linux counts in hundredths of a second, and adds the time of each child that has ended to its parent's count. */
export function cpuOf(processId: string) {
  const [, name, rest] = /\((.*)\) (.*)/.exec(readFileSync(`/proc/${processId}/stat`, "utf8"))!;
  const [user, system, childUser, childSystem] = rest.split(" ").slice(11, 15).map(Number);
  return { name, ownMs: (user + system) * 10, childMs: (childUser + childSystem) * 10 };
}

function usedMs() {
  const used = Object.fromEntries([...Object.values(GROUPS), "the rest"].map((group) => [group, 0]));
  for (const id of readdirSync("/proc").filter((name) => /^\d+$/.test(name))) {
    try {
      const { name, ownMs } = cpuOf(id);
      used[GROUPS[name] ?? "the rest"] += ownMs;
    } catch {
      // The process has ended since the listing.
    }
  }
  return used;
}

/** Adds up the CPU time that each group of processes uses during several pieces of work. */
export class CpuProfile {
  private readonly totalMs: Record<string, number> = {};

  async during<Result>(work: () => Promise<Result>) {
    const before = usedMs();
    const result = await work();
    for (const [group, ms] of Object.entries(usedMs()))
      this.totalMs[group] = (this.totalMs[group] ?? 0) + ms - before[group];
    return result;
  }

  print(title: string, jobs: number) {
    const shares = Object.entries(this.totalMs).map(([group, ms]) => `${group} ${(ms / jobs).toFixed(1)}`);
    console.log(`${title}, CPU milliseconds a job: ${shares.join(", ")}`);
  }
}
