#!/usr/bin/env node
import "../components/preflight/node-version";

import { readFileSync } from "node:fs";
import { findPackageJSON } from "node:module";
import { InvalidInput } from "../operator/api/invalid-input";
import { describeProblem } from "../operator/api/problem";
import { messageOf } from "../operator/kube/api-error";
import * as convert from "./convert/command";
import * as preview from "./preview/command";
import * as render from "./render/command";

interface Command {
  readonly SUMMARY: string;
  readonly HELP: string;
  /** Gives the exit code. An error that it throws is shown without a stack, and gives the exit code 1. */
  readonly run: (args: string[]) => number | Promise<number>;
}

const COMMANDS = new Map<string, Command>(Object.entries({ preview, render, convert }));

const HELP = `Usage: spark-operator COMMAND [OPTION...]

Commands:
${[...COMMANDS].map(([name, { SUMMARY }]) => `  ${name.padEnd(12)}${SUMMARY}`).join("\n")}

Options:
  -h, --help  Show this text, or after a command that command's options
  --version   Show the version
`;

const isHelp = (arg: string): boolean => arg === "--help" || arg === "-h";

function print(text: string): number {
  process.stdout.write(text);
  return 0;
}

function version(): string {
  return (JSON.parse(readFileSync(findPackageJSON(__filename, __filename)!, "utf8")) as { version: string }).version;
}

async function main([name, ...args]: string[]): Promise<number> {
  if (name === undefined) throw new Error(HELP.trimEnd());
  if (isHelp(name)) return print(HELP);
  if (name === "--version") return print(`${version()}\n`);
  const command = COMMANDS.get(name);
  if (!command) throw new Error(`"${name}" is not a command: use one of ${[...COMMANDS.keys()].join(", ")}, or --help`);
  try {
    return args.some(isHelp) ? print(command.HELP) : await command.run(args);
  } catch (error) {
    if (!String((error as NodeJS.ErrnoException).code).startsWith("ERR_PARSE_ARGS")) throw error;
    throw new Error(`${messageOf(error)}: see spark-operator ${name} --help`, { cause: error });
  }
}

main(process.argv.slice(2)).then(
  (code) => (process.exitCode = code),
  (error: unknown) => {
    const lines = error instanceof InvalidInput ? error.problems.map(describeProblem) : [messageOf(error)];
    process.stderr.write(`${lines.join("\n")}\n`);
    process.exitCode = 1;
  },
);
