import { build } from "esbuild";
import { spawn, type ChildProcess } from "node:child_process";
import { mkdtempSync, readFileSync } from "node:fs";

/** Changes to the operator's source, which the harness must notice. */
export const BUGS: Record<string, [file: RegExp, right: string, wrong: string]> = {
  "no-wait": [/clean-run\.ts$/, "counts.every((count) => count === 0)", "true"],
  "random-id": [/submission-id\.ts$/, "/${runNumber}", "/${Math.random()}"],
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

/** The operator's replicas, by identity. */
export class Operators {
  private readonly running = new Map<string, ChildProcess>();

  constructor(
    private readonly file: string,
    private readonly options: object,
    private readonly onCrash: (message: string) => void,
  ) {}

  start(identity: string) {
    const child = spawn(process.execPath, [this.file, JSON.stringify({ ...this.options, identity })], {
      stdio: ["pipe", "inherit", "inherit"],
    });
    child.on(
      "exit",
      (code, signal) => signal === "SIGKILL" || this.onCrash(`the operator ended by itself: ${signal ?? code}`),
    );
    this.running.set(identity, child);
  }

  signal(identity: string, signal: NodeJS.Signals) {
    this.running.get(identity)!.kill(signal);
  }

  /** Under the same identity, which spares each kill the wait for the lease. */
  restart(identity: string) {
    this.signal(identity, "SIGKILL");
    this.start(identity);
  }

  stop() {
    for (const child of this.running.values()) child.kill("SIGKILL");
  }
}
