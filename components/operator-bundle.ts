import { buildSync } from "esbuild";
import { createHash } from "node:crypto";
import { existsSync, globSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";

/** Where the package carries the operator, as seen from its compiled code. */
export const BUILT_BUNDLE = join(__dirname, "../operator.js");

export interface OperatorBundle {
  /** Of the code and not of its compressed form, which differs between builds of zlib. */
  readonly hash: string;
  readonly gzipped: Buffer;
}

const sha256 = (data: string | Uint8Array): string => createHash("sha256").update(data).digest("hex");

/** The operator and its libraries as one script, the same in any folder. */
export function compileOperator(projectRoot: string): Uint8Array {
  const { outputFiles } = buildSync({
    entryPoints: [join(projectRoot, "operator/main.ts")],
    bundle: true,
    minify: true,
    platform: "node",
    target: "node24",
    format: "iife",
    legalComments: "eof",
    write: false,
  });
  return outputFiles[0]!.contents;
}

/** Compiling takes seconds, so a checkout does it only when the operator's code or libraries have changed. */
function compileIfChanged(projectRoot: string): Uint8Array {
  const sources = [
    ...globSync("operator/**/*.ts", { cwd: projectRoot }).sort(),
    "package-lock.json",
    "components/operator-bundle.ts",
  ];
  const key = sha256(JSON.stringify(sources.map((path) => [path, readFileSync(join(projectRoot, path), "utf8")])));
  const cached = join(projectRoot, "node_modules/.cache/operator", key);
  if (!existsSync(cached)) {
    mkdirSync(dirname(cached), { recursive: true });
    // Two previews may run at once, and neither may read half a file.
    writeFileSync(`${cached}.${process.pid}`, compileOperator(projectRoot));
    renameSync(`${cached}.${process.pid}`, cached);
  }
  return readFileSync(cached);
}

export function bundleOperator(): OperatorBundle {
  const isCheckout = __filename.endsWith(".ts");
  const code = isCheckout ? compileIfChanged(join(__dirname, "..")) : readFileSync(BUILT_BUNDLE);
  return { hash: sha256(code).slice(0, 12), gzipped: gzipSync(code) };
}
