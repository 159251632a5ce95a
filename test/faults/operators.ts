import { build } from "esbuild";
import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync } from "node:fs";

/** The default grace period of a pod. */
const GRACE_SECONDS = 30;

/** Changes to the operator's source, which the harness must notice. */
export const BUGS: Record<string, [file: RegExp, right: string, wrong: string]> = {
  "no-wait": [
    /decide\/cleaning\.ts$/,
    "leftovers.length === 0",
    "leftovers.every((each) => each.metadata.deletionTimestamp)",
  ],
  "random-id": [/submission-id\.ts$/, "/${runNumber}", "/${Math.random()}"],
  "add-twice": [/totals\/checkpoints\.ts$/, "if (!checkpoint)", "if (!checkpoint?.progress)"],
};

export async function buildOperator(bug?: string) {
  const outfile = `${mkdtempSync(`${process.env.SANDBOX_RUN_DIR}/faults-`)}/operator.js`;
  const plant = (builder: any) => {
    const [filter, right, wrong] = BUGS[bug!];
    builder.onLoad({ filter }, ({ path }: any) => {
      const source = readFileSync(path, "utf8");
      if (!source.includes(right)) throw new Error(`the bug ${bug} no longer fits ${path}`);
      return { contents: source.replace(right, () => wrong), loader: "ts" };
    });
  };
  const plugins = bug ? [{ name: "plant", setup: plant }] : [];
  await build({
    entryPoints: [`${__dirname}/operator-process.ts`],
    bundle: true,
    minify: true,
    platform: "node",
    outfile,
    plugins,
  });
  return outfile;
}

/** The operator's processes. Each is named after its replica's identity, with a number. */
export class Operators {
  /** The process that was started last. */
  newest = "";
  private readonly children = new Map<string, ChildProcess>();
  private readonly ending = new Set<string>();
  private isStopped = false;

  constructor(
    private readonly file: string,
    private readonly options: object,
    private readonly onCrash: (message: string) => void,
    private readonly onSignal: (process: string, signal: NodeJS.Signals) => void,
  ) {}

  start(identity: string) {
    if (this.isStopped) return;
    const name = `${identity}#${this.children.size}`;
    const child = spawn(process.execPath, [this.file, JSON.stringify({ ...this.options, identity, name })], {
      stdio: ["pipe", "inherit", "inherit"],
    });
    child.on("exit", (code, signal) => {
      if (code || !this.ending.has(name)) this.onCrash(`the operator ended by itself: ${signal ?? code}`);
    });
    this.children.set(name, child);
    this.newest = name;
  }

  /** False once it has been killed or asked to stop. */
  isAlive(name: string) {
    return !this.ending.has(name);
  }

  signal(name: string, signal: NodeJS.Signals) {
    if (signal === "SIGKILL" || signal === "SIGTERM") this.ending.add(name);
    this.onSignal(name, signal);
    this.children.get(name)!.kill(signal);
  }

  /** Starts a process with the same identity, which spares it the wait for the lease. */
  succeed(name: string) {
    this.start(name.split("#")[0]);
  }

  restart(name: string) {
    if (!this.isAlive(name)) return;
    this.signal(name, "SIGKILL");
    this.succeed(name);
  }

  async restartGracefully(name: string) {
    this.signal(name, "SIGTERM");
    await once(this.children.get(name)!, "exit", { signal: AbortSignal.timeout(GRACE_SECONDS * 1000) }).catch(() =>
      this.onCrash(`the operator did not stop within ${GRACE_SECONDS} s of SIGTERM`),
    );
    this.succeed(name);
  }

  stop() {
    this.isStopped = true;
    for (const name of this.children.keys()) this.signal(name, "SIGKILL");
  }
}
