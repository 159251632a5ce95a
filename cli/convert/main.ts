import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { InvalidInput } from "../../operator/api/invalid-input";
import { describeProblem } from "../../operator/api/problem";
import { messageOf } from "../../operator/kube/api-error";
import { convertValues } from "./convert-values";
import type { ValuesFile } from "./values";

const USAGE = "npm run --silent convert -- VALUES.yaml… [--release NAME] [--namespace NS]";
const STANDARD_INPUT = 0;

function read(path: string): ValuesFile {
  try {
    // npm runs a script in the project's root, wherever it was called.
    const bytes = readFileSync(path === "-" ? STANDARD_INPUT : resolve(process.env.INIT_CWD ?? ".", path));
    // Windows PowerShell redirects output as UTF-16.
    return { path, text: new TextDecoder(bytes[0] === 0xff ? "utf-16le" : "utf-8").decode(bytes) };
  } catch (error) {
    throw new Error(`${path} cannot be read (${messageOf(error)}): name a values file, or - for standard input`, {
      cause: error,
    });
  }
}

function main(): void {
  const { values, positionals } = parseArgs({
    options: { release: { type: "string" }, namespace: { type: "string", short: "n" }, help: { type: "boolean" } },
    allowPositionals: true,
  });
  if (values.help) return void process.stdout.write(`${USAGE}\n`);
  if (positionals.length === 0) throw new Error(`name a values file: ${USAGE}`);
  const { stackFile, notes } = convertValues(positionals.map(read), values);
  process.stdout.write(stackFile);
  for (const note of notes) process.stderr.write(`${note}\n`);
}

try {
  main();
} catch (error) {
  process.stderr.write(
    `${error instanceof InvalidInput ? error.problems.map(describeProblem).join("\n") : messageOf(error)}\n`,
  );
  process.exitCode = 1;
}
