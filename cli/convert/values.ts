import { parseAllDocuments } from "yaml";
import type { z } from "zod";
import { InvalidInput, orInvalid, parseInput, refuse } from "../../operator/api/invalid-input";
import { problem, type Problem } from "../../operator/api/problem";
import { isTree, type Tree } from "../../operator/api/tree";

export const CHART_NAME = "spark-operator";

export interface ValuesFile {
  readonly path: string;
  readonly text: string;
}

function documentsOf({ path, text }: ValuesFile): Tree[] {
  // `helm get values` prints this heading unless it is asked for YAML.
  const body = text.replace(/^\uFEFF?(USER-SUPPLIED|COMPUTED) VALUES:/, "");
  return parseAllDocuments(body, { merge: true, uniqueKeys: false, logLevel: "error" }).map((document) => {
    // The parser's own messages quote the text, which may hold a credential.
    const [error] = document.errors;
    if (error) refuse(path, undefined, `is not YAML (${error.code}): fix line ${error.linePos?.[0].line}`);
    let tree: unknown;
    try {
      tree = document.toJS() ?? {};
      JSON.stringify(tree);
    } catch {
      refuse(path, undefined, "has an alias that cannot be resolved: write its value out");
    }
    if (isTree(tree)) return tree;
    return refuse(path, undefined, `holds no map of values: write it with \`helm get values RELEASE --output yaml\``);
  });
}

/**
 * Merges as Helm does: maps are merged, and other values replaced. A null is kept, as it removes the chart's default
 * too.
 */
function merge(base: unknown, over: unknown): unknown {
  if (!isTree(base) || !isTree(over)) return over === undefined ? base : over;
  return Object.fromEntries(Object.keys({ ...base, ...over }).map((key) => [key, merge(base[key], over[key])]));
}

function withoutNulls(value: unknown): unknown {
  if (!isTree(value)) return value;
  const entries = Object.entries(value).filter(([, child]) => child !== null);
  return Object.fromEntries(entries.map(([key, child]) => [key, withoutNulls(child)]));
}

/** A release's values. The class tracks which paths were read, so that the rest can be reported. */
export class Values {
  readonly tree: Tree;
  readonly taken = new Set<string>();
  readonly problems: Problem[] = [];

  constructor(files: readonly ValuesFile[]) {
    const merged = files.flatMap(documentsOf).reduce<unknown>(merge, {}) as Tree;
    // In an umbrella chart, the values are nested under the chart's name.
    this.tree = isTree(merged[CHART_NAME]) ? merged[CHART_NAME] : merged;
  }

  peek(path: string): unknown {
    let node: unknown = this.tree;
    const keys = path.split(".");
    for (const [depth, key] of keys.entries()) {
      if (node === undefined || node === null) return undefined;
      if (!isTree(node)) {
        this.problems.push(
          problem(keys.slice(0, depth).join("."), node, `is not a map: write keys such as ${key} below it`),
        );
        return undefined;
      }
      node = node[key];
    }
    return node;
  }

  /** Returns the first of the paths that has a value, or else the first path. */
  keyAmong(paths: readonly string[]): string {
    return paths.find((path) => this.peek(path) !== undefined) ?? paths[0]!;
  }

  /**
   * Parses a value and marks its paths as read. Returns undefined if the value is absent, blank or invalid, and adds an
   * invalid one to `problems`.
   */
  take<Value>(paths: readonly string[], schema: z.ZodType<Value>): Value | undefined {
    for (const path of paths) this.taken.add(path);
    const root = this.keyAmong(paths);
    const value = withoutNulls(this.peek(root));
    if (isBlank(value)) return undefined;
    const result = orInvalid(() => parseInput(schema, value, { root }));
    if (!(result instanceof InvalidInput)) return result;
    this.problems.push(...result.problems);
    return undefined;
  }
}

export function isBlank(value: unknown): boolean {
  if (typeof value === "object" && value !== null) return Object.keys(value).length === 0;
  return value === undefined || value === null || value === "";
}
