import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import { run, succeeded } from "./cluster";

/** The stack file of `local` with some keys replaced, or removed by undefined. */
export function stackFile(changes: Record<string, unknown> = {}): string {
  const stack = parse(readFileSync("Pulumi.local.yaml", "utf8"));
  for (const [key, value] of Object.entries(changes)) stack.config[`spark-operator:${key}`] = value;
  const path = join(mkdtempSync(join(process.env.SANDBOX_RUN_DIR ?? tmpdir(), "stack-")), "Pulumi.yaml");
  writeFileSync(path, stringify(stack));
  return path;
}

export function pulumi(args: string[], file = stackFile(), env = {}) {
  return run("pulumi", [...args, "--non-interactive", "--color=never", `--config-file=${file}`], { env });
}

export const up = async (file?: string) => succeeded(await pulumi(["up", "--yes", "--skip-preview"], file));

export const destroy = async (file?: string) => succeeded(await pulumi(["destroy", "--yes", "--skip-preview"], file));

export const exportState = async () => succeeded(await run("pulumi", ["stack", "export"])).stdout;
