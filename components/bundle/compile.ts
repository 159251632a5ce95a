// Only a checkout has this module. The package carries finished bundles, so its users need no esbuild.
import { buildSync } from "esbuild";
import { join } from "node:path";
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
