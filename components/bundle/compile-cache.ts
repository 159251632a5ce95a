// Keeps a checkout's bundles between Pulumi runs. Like the compiler, it is not part of the package.
import { existsSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Compiled } from "./compile";

/** These decide how the sources are found and compiled. */
const SETTINGS = ["package.json", "package-lock.json", "tsconfig.json", "components/bundle/compile.ts"];
/** A file system may round a file's times down by this much. */
const CLOCK_STEP_MS = 2000;

interface Entry {
  readonly code: string;
  /** When each source last changed. Unlike the modification time, no tool can set this one back. */
  readonly changedAt: Record<string, number | null>;
}

/** Returns the code that `compile` gave last time, unless a file that went into it has changed. */
export function cachedCode(root: string, name: string, compile: () => Compiled, now = Date.now()): string {
  const path = join(root, "node_modules/.cache/bundles", `${name}.json`);
  const changeTime = (source: string): number | null =>
    statSync(join(root, source), { throwIfNoEntry: false })?.ctimeMs ?? null;
  const kept = existsSync(path) ? (JSON.parse(readFileSync(path, "utf8")) as Entry) : undefined;
  if (kept && Object.entries(kept.changedAt).every(([source, time]) => changeTime(source) === time)) return kept.code;

  const { code, sources } = compile();
  const changedAt = Object.fromEntries([...sources, ...SETTINGS].map((source) => [source, changeTime(source)]));
  // A file that was saved during the build may be newer than what the build read.
  if (Object.values(changedAt).some((time) => time && time > now - CLOCK_STEP_MS)) return code;
  mkdirSync(dirname(path), { recursive: true });
  // Two previews may run at once, and neither may read half a file.
  writeFileSync(`${path}.${process.pid}`, JSON.stringify({ code, changedAt } satisfies Entry));
  renameSync(`${path}.${process.pid}`, path);
  return code;
}
