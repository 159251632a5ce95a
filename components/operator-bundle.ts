import { buildSync } from "esbuild";
import { createHash } from "node:crypto";
import { existsSync, globSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { gzipSync } from "node:zlib";

const OPERATOR_ENTRY = "operator/main.ts";
/** Each file here is a script for a set-up Job. Code that scripts share goes in a folder beneath. */
const SCRIPT_FOLDER = "operator/setup";

export interface OperatorBundle {
  /** Of the code and not of its compressed form, which differs between builds of zlib. */
  readonly hash: string;
  readonly gzipped: Buffer;
}

const sha256 = (data: string | Uint8Array): string => createHash("sha256").update(data).digest("hex");

/** Every program that runs in the cluster, by its path in the project. */
export function entryPoints(projectRoot: string): string[] {
  return [OPERATOR_ENTRY, ...globSync(`${SCRIPT_FOLDER}/*.ts`, { cwd: projectRoot })];
}

/** Where the package carries a bundle, as seen from its compiled code. */
export function builtBundle(entry: string): string {
  return join(__dirname, "..", entry === OPERATOR_ENTRY ? "operator.js" : `scripts/${basename(entry, ".ts")}.js`);
}

/** A program and its libraries as one script, the same in any folder. */
export function compile(projectRoot: string, entry: string): Uint8Array {
  const { outputFiles } = buildSync({
    entryPoints: [join(projectRoot, entry)],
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
function compileIfChanged(projectRoot: string, entry: string): Uint8Array {
  const sources = [
    ...globSync("operator/**/*.ts", { cwd: projectRoot }).sort(),
    "package-lock.json",
    "components/operator-bundle.ts",
  ];
  const key = sha256(JSON.stringify(sources.map((path) => [path, readFileSync(join(projectRoot, path), "utf8")])));
  const cached = join(projectRoot, "node_modules/.cache/operator", `${key}-${basename(entry, ".ts")}`);
  if (!existsSync(cached)) {
    mkdirSync(dirname(cached), { recursive: true });
    // Two previews may run at once, and neither may read half a file.
    writeFileSync(`${cached}.${process.pid}`, compile(projectRoot, entry));
    renameSync(`${cached}.${process.pid}`, cached);
  }
  return readFileSync(cached);
}

function bundleOf(entry: string): Uint8Array {
  const isCheckout = __filename.endsWith(".ts");
  return isCheckout ? compileIfChanged(join(__dirname, ".."), entry) : readFileSync(builtBundle(entry));
}

export function bundleOperator(): OperatorBundle {
  const code = bundleOf(OPERATOR_ENTRY);
  return { hash: sha256(code).slice(0, 12), gzipped: gzipSync(code) };
}

/** A stack may declare hundreds of Jobs with one script. */
const scripts = new Map<string, string>();

/** The text of `operator/setup/<name>.ts` with its imports, for a stock Node image. */
export function bundleScript(name: string): string {
  if (!scripts.has(name)) scripts.set(name, Buffer.from(bundleOf(`${SCRIPT_FOLDER}/${name}.ts`)).toString());
  return scripts.get(name)!;
}
