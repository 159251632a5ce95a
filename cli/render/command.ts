import { globSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { platformConfigOf } from "../../components/config/entries";
import type { StackConfig } from "../../components/config/schema";
import { GENERATED_HEADER, renderInstall, type Files } from "./kustomize";
import { ENTRY_KEYS, readStackFile } from "./stack-file";

const USAGE = "Usage: spark-operator render --stack NAME --out DIR [--config-file FILE]";

export const HELP = `${USAGE}

Write a stack's install as Kustomize directories.
It reads the keys that have the prefix spark-operator:, and needs no cluster, Pulumi backend or passphrase.

Options:
  --stack NAME        Read the stack file Pulumi.NAME.yaml
  --config-file FILE  Read this stack file instead
  --out DIR           Where to write. Only files that an earlier render wrote are replaced
`;

/** Writes the files. It replaces those that an earlier render wrote, and refuses to overwrite any other. */
function write(out: string, files: Files): void {
  const ours = ["kustomization.yaml", "{crds,job-rbac,job-namespaces,operator,overlays/*}/*.yaml"];
  const present = globSync(ours, { cwd: out }).map((path) => join(out, path));
  const earlier = present.filter((path) => readFileSync(path, "utf8").startsWith(GENERATED_HEADER));
  const paths = Object.keys(files).map((path) => join(out, path));
  const foreign = paths.find((path) => present.includes(path) && !earlier.includes(path));
  if (foreign) throw new Error(`${foreign} was not written by this command: move it, or choose another --out`);
  for (const path of earlier) rmSync(path);
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(out, path)), { recursive: true });
    writeFileSync(join(out, path), text);
  }
}

function entriesIn(config: StackConfig): string[] {
  const entries = { ...config, "ui.routes": config.ui.routes } as Record<string, unknown>;
  return [...ENTRY_KEYS, "ui.routes"].filter((key) => Object.keys(entries[key] ?? {}).length > 0);
}

export function run(args: string[]): number {
  const text = { type: "string" } as const;
  const { values } = parseArgs({ args, options: { stack: text, out: text, "config-file": text } });
  if (!values.out || !(values.stack ?? values["config-file"]))
    throw new Error(`give --out, and --stack or --config-file. ${USAGE}`);
  const { config, encrypted, misprefixed } = readStackFile(values["config-file"] ?? `Pulumi.${values.stack}.yaml`);
  write(resolve(values.out), renderInstall(platformConfigOf(config)));
  const leftOut = [...new Set([...entriesIn(config), ...encrypted])];
  if (leftOut.length > 0) process.stderr.write(`Only the install is rendered. Left out: ${leftOut.join(", ")}\n`);
  if (misprefixed.length > 0)
    process.stderr.write(`warning: ${misprefixed.join(", ")} had no effect: use the prefix spark-operator:\n`);
  const task = config.teams ? "Apply the job namespaces and the teams' limits" : "Create missing job namespaces";
  if (config.jobNamespaces.names.length > 0)
    process.stdout.write(`${task} with: kubectl apply -k ${values.out}/job-namespaces\n`);
  process.stdout.write(`Install it with: kubectl apply -k ${values.out}\n`);
  return 0;
}
