// Only a checkout has this module. The package carries finished bundles, so its users need no esbuild.
import { buildSync, type BuildOptions } from "esbuild";
import { join } from "node:path";
import { PROGRAMS, type ProgramName } from "./programs";

export const PROJECT_ROOT = join(__dirname, "../..");

export interface Compiled {
  readonly code: string;
  /** The files that went into it, relative to the project's root. */
  readonly sources: readonly string[];
}

function build(options: BuildOptions): { textOf: (extension?: string) => string; sources: string[] } {
  const { outputFiles, metafile } = buildSync({
    ...options,
    absWorkingDir: PROJECT_ROOT,
    bundle: true,
    write: false,
    metafile: true,
  });
  return {
    textOf: (extension = "") => outputFiles.find(({ path }) => path.endsWith(extension))!.text,
    sources: Object.keys(metafile.inputs),
  };
}

/** The portal's script and style sheet. */
export function compileBrowserFiles(): { js: string; css: string; sources: string[] } {
  const { textOf, sources } = build({
    entryPoints: ["operator/portal/browser/main.ts", "operator/portal/browser/styles/main.css"],
    outdir: "browser",
    minify: true,
    target: "es2023",
    format: "esm",
  });
  return { js: textOf(".js"), css: textOf(".css"), sources };
}

/** A program and its libraries as one script, which is the same in any folder. */
export function compile(name: ProgramName): Compiled {
  const { js = "", css = "", sources: browserSources = [] } = name === "operator" ? compileBrowserFiles() : {};
  const { textOf, sources } = build({
    entryPoints: [PROGRAMS[name].entry],
    // Names and lines make the stacks in the operator's log readable. A source map would cost 30 MB of memory.
    minify: name !== "operator",
    platform: "node",
    target: "node24",
    format: "iife",
    legalComments: "eof",
    define: { BROWSER_SCRIPT: JSON.stringify(js), BROWSER_STYLE: JSON.stringify(css) },
  });
  return { code: textOf(), sources: [...sources, ...browserSources] };
}
