// `npm run build`: writes the package's dist/ folder.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, posix } from "node:path";
import { compile, PROJECT_ROOT } from "./compile";
import { PROGRAMS, type ProgramName } from "./programs";

const DIST = join(PROJECT_ROOT, "dist");
const RELEASE_1 = "components/providers/release-1.js";

const load = createRequire(__filename);

function write(path: string, text: string): void {
  mkdirSync(dirname(join(DIST, path)), { recursive: true });
  writeFileSync(join(DIST, path), text);
}

/** Where today's code still has a file at a released path, that file must serve as its own shim. */
function writeShim(path: string, released: object): void {
  if (!existsSync(join(DIST, path))) {
    const target = posix.relative(posix.dirname(path), RELEASE_1);
    write(path, `module.exports = require("./${target}").RELEASE_1_MODULES["${path}"];\n`);
  }
  const found = load(join(DIST, path)) as Record<string, unknown>;
  const [name] = Object.entries(released).find(([key, value]) => found[key] !== value) ?? [];
  if (name)
    throw new Error(`dist/${path} lacks the released ${name}: rename its source, so that a shim takes its path`);
}

rmSync(DIST, { recursive: true, force: true });
const tsc = [load.resolve("typescript/bin/tsc"), "--project", join(PROJECT_ROOT, "tsconfig.build.json")];
execFileSync(process.execPath, tsc, { stdio: "inherit" });
for (const [name, { output }] of Object.entries(PROGRAMS)) write(output, compile(name as ProgramName));
const { RELEASE_1_MODULES } = load(join(DIST, RELEASE_1)) as { RELEASE_1_MODULES: Record<string, object> };
for (const [path, released] of Object.entries(RELEASE_1_MODULES)) writeShim(path, released);
