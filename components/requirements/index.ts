// Reads a project's requirements for `spec.deps.requirements`. The installer writes those lines to a file at the root of
// a copy of the code, and runs pip there.
import { realpathSync } from "node:fs";
import { extname, join } from "node:path";
import { refuse } from "../../operator/api/invalid-input";
import { pathWithin } from "../code/list-files";
import { BUILD_FILES, directoriesAbove } from "../code/python-project";
import { isFile, readText } from "../code/read-text";
import { Collector, type NamedPath } from "./collector";
import { dependenciesInHeader } from "./script-header";

export { listsDependencies } from "./collector";

/** The lines are part of a spec, which may take 512 KiB in all. */
const MAX_BYTES = 400 * 1024;
const MAX_LINES = 10_000;

export interface Requirements {
  /** The file that they come from, by its path from the code's root if it is there. */
  readonly file: string;
  readonly lines: readonly string[];
  readonly named: readonly NamedPath[];
}

export interface Project {
  /** The real path of the directory that is, or could be, sent. */
  readonly root: string;
  /** The main file's path from the root, unless it is a URI. */
  readonly main?: string;
  /** Whether the files around the main file belong to no project, so that only its header counts. */
  readonly isAlone?: boolean;
}

/**
 * Reads the main file's header, or else the requirements.txt or pyproject.toml nearest above that file. Returns
 * undefined if none of them declares requirements.
 */
export function findRequirements({ root, main, isAlone }: Project): Requirements | undefined {
  const directories = isAlone ? [] : directoriesAbove(main ?? "");
  const candidates = [
    ...(main?.endsWith(".py") ? [main] : []),
    ...directories.flatMap((directory) => [`${directory}/requirements.txt`, `${directory}/pyproject.toml`]),
  ];
  for (const file of candidates.map((path) => join(root, path)).filter(isFile)) {
    const requirements = read(root, file);
    if (requirements) return requirements;
  }
  return undefined;
}

/** Reads a file that the user named under `key`. It is the first of `candidates` that exists. */
export function readRequirements(
  root: string,
  key: string,
  given: string,
  candidates: readonly string[],
): Requirements {
  const file = candidates.find(isFile) ?? refuse(key, given, "is not a file: check the path");
  return read(root, realpathSync(file)) ?? refuse(key, given, "declares no dependencies: name a file that does");
}

function read(root: string, file: string): Requirements | undefined {
  const above = directoriesAbove(pathWithin(root, file) ?? "").map((directory) => join(root, directory));
  const project = above.find((directory) => BUILD_FILES.some((name) => isFile(join(directory, name))));
  const collector = new Collector(root, project ?? root);
  if (!collect(collector, file)) return undefined;
  const { lines, named } = collector;
  const name = collector.nameOf(file);
  if (lines.length > MAX_LINES || Buffer.byteLength(lines.join("\n")) > MAX_BYTES) {
    const limit = `${MAX_LINES} requirements or ${MAX_BYTES / 1024} KiB`;
    refuse(name, undefined, `has more than ${limit}: leave out the hashes, or put the packages in the image`);
  }
  return { file: name, lines, named };
}

function collect(collector: Collector, file: string): boolean {
  const name = collector.nameOf(file);
  if (extname(file) === ".toml") return collector.addPyproject(file);
  if (extname(file) !== ".py") {
    collector.addFile(file);
    return true;
  }
  const specifiers = dependenciesInHeader(readText(file, name), name);
  if (specifiers) collector.addSpecifiers(specifiers, file);
  return specifiers !== undefined;
}

/** Throws InvalidInput unless the code has every file and directory that the lines name. */
export function checkSent({ named }: Requirements, files: readonly string[], isDirectory: boolean): void {
  const sent = new Set(files.flatMap((file) => [file, ...directoriesAbove(file)]));
  const remedy = isDirectory ? "take it out of .gitignore" : "send the directory that holds it as the code";
  const missing = named.find(({ path }) => !sent.has(path || "."));
  if (missing) refuse(missing.place, undefined, `names ${missing.path}, which is not sent: ${remedy}`);
}
