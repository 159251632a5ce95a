import { buildSync } from "esbuild";
import { createHash } from "node:crypto";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

export interface OperatorBundle {
  /** Of the code and not of its compressed form, which differs between builds of zlib. */
  readonly hash: string;
  readonly gzipped: Buffer;
}

/** The operator and its libraries as one script, the same in any folder. */
export function bundleOperator(): OperatorBundle {
  const { outputFiles } = buildSync({
    entryPoints: [join(__dirname, "../operator/main.ts")],
    bundle: true,
    minify: true,
    platform: "node",
    target: "node24",
    format: "iife",
    legalComments: "eof",
    write: false,
  });
  const { contents } = outputFiles[0]!;
  return { hash: createHash("sha256").update(contents).digest("hex").slice(0, 12), gzipped: gzipSync(contents) };
}
