// `npm run build`: writes the package's dist/ folder.
import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { compile, PROJECT_ROOT } from "./compile";
import { PROGRAMS, type ProgramName } from "./programs";

const DIST = join(PROJECT_ROOT, "dist");

function write(path: string, text: string): void {
  mkdirSync(dirname(join(DIST, path)), { recursive: true });
  writeFileSync(join(DIST, path), text);
}

rmSync(DIST, { recursive: true, force: true });
const tsc = [require.resolve("typescript/bin/tsc"), "--project", join(PROJECT_ROOT, "tsconfig.build.json")];
execFileSync(process.execPath, tsc, { stdio: "inherit" });
for (const [name, { output }] of Object.entries(PROGRAMS)) write(output, compile(name as ProgramName).code);
