import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { PROGRAMS, type ProgramName } from "./programs";

export interface OperatorBundle {
  /** The hash of the code, and not of its compressed form, which differs between builds of zlib. */
  readonly hash: string;
  readonly gzipped: Buffer;
}

function load(name: ProgramName): string {
  const isCheckout = __filename.endsWith(".ts");
  const root = join(__dirname, "../..");
  if (!isCheckout) return readFileSync(join(root, PROGRAMS[name].output), "utf8");
  /* eslint-disable @typescript-eslint/no-require-imports */
  const { cachedCode } = require("./compile-cache") as typeof import("./compile-cache");
  return cachedCode(root, name, () => (require("./compile") as typeof import("./compile")).compile(name));
  /* eslint-enable @typescript-eslint/no-require-imports */
}

/** A stack may declare hundreds of Jobs with the same script. */
const scripts = new Map<ProgramName, string>();

/** A program with its imports, as one script for a stock Node image. */
export function bundleScript(name: ProgramName): string {
  if (!scripts.has(name)) scripts.set(name, load(name));
  return scripts.get(name)!;
}

let operator: OperatorBundle | undefined;

export function bundleOperator(): OperatorBundle {
  const code = bundleScript("operator");
  return (operator ??= { hash: createHash("sha256").update(code).digest("hex").slice(0, 12), gzipped: gzipSync(code) });
}
