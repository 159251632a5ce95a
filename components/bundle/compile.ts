// Only a checkout has this module. The package carries finished bundles, so its users need no esbuild.
import { buildSync } from "esbuild";
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { cached } from "../../disk-cache.cjs";
import { PROGRAMS, type ProgramName } from "./programs";

export const PROJECT_ROOT = join(__dirname, "../..");

/** A program and its libraries as one script, which is the same in any folder. */
export function compile(name: ProgramName): string {
  const { outputFiles } = buildSync({
    absWorkingDir: PROJECT_ROOT,
    entryPoints: [PROGRAMS[name].entry],
    bundle: true,
    // Names and lines make the stacks in the operator's log readable. A source map would cost 30 MB of memory.
    minify: name !== "operator",
    platform: "node",
    target: "node24",
    format: "iife",
    legalComments: "eof",
    write: false,
  });
  return outputFiles[0]!.text;
}

/** Compiling takes seconds, so it is repeated only when the code or its libraries have changed. */
export function compileIfChanged(name: ProgramName): string {
  const paths = globSync(["{operator,components/bundle}/**/*.ts", "package-lock.json"], { cwd: PROJECT_ROOT }).sort();
  const sources = paths.map((path) => [path, readFileSync(join(PROJECT_ROOT, path), "utf8")]);
  return cached([name, sources], () => compile(name));
}
