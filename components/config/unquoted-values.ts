// YAML reads some unquoted values as dates or numbers, so the program receives `010` as 8. Only the file's own text
// shows what was typed. Such a value is refused, not restored, because `pulumi config set` rewrites the file with the
// changed value.
import { parseDocument, visit } from "yaml";
import { z } from "zod";
import { problem, type Problem } from "../../operator/api/problem";
import { isTree, mergeTrees } from "../../operator/api/tree";

/** The form in which Pulumi passes an unquoted date or time. */
const GO_TIME = /^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)? [+-]\d{4} \S+$/;
const WHOLE_NUMBER = /^[+-]?(\d[\d_]*|0x[\da-f_]+|0[ob][\d_]+)$/i;
/** Under these keys `1.0` and `1` differ. Elsewhere, as in Spark properties, they mean the same. */
const LITERAL_KEY = /^(\d+|tag|value|\w*version)$/i;

type Path = readonly (string | number)[];

export interface Sources {
  /** The text of the stack file, if it was found. */
  readonly stackFile?: string;
  readonly defaults?: string;
  readonly secretKeys: readonly string[];
}

/** Parses YAML, and keeps each value as the text that was typed. */
function parseAsTyped(text = ""): unknown {
  const document = parseDocument(text, { merge: true });
  if (document.errors.length > 0) return undefined;
  visit(document, {
    Scalar(key, node) {
      if (key !== "key" && node.value !== null) node.value = node.source;
    },
  });
  return document.toJS({ maxAliasCount: -1 });
}

function typedConfig({ stackFile, defaults }: Sources): unknown {
  const config = valueAt(parseAsTyped(stackFile), ["config"]);
  const entries = Object.entries(isTree(config) ? config : {}).map(([key, value]) => [key.split(":").at(-1), value]);
  return mergeTrees(parseAsTyped(defaults), Object.fromEntries(entries));
}

function valueAt(value: unknown, path: Path): unknown {
  return path.reduce((inner, key) => (inner as Record<string, unknown> | null | undefined)?.[key], value);
}

function leavesOf(value: unknown, path: Path = []): [Path, string][] {
  if (Array.isArray(value)) return value.flatMap((item, index) => leavesOf(item, [...path, index]));
  if (isTree(value)) return Object.entries(value).flatMap(([key, child]) => leavesOf(child, [...path, key]));
  return [[path, String(value)]];
}

/**
 * Returns whether `received` is YAML's reading of `typed`. With `--config-file`, the file that was found may not be the
 * one in use, so a value that merely differs proves nothing.
 */
function isMisread(typed: string, received: string, path: Path): boolean {
  if (typed === received || !(WHOLE_NUMBER.test(typed) || LITERAL_KEY.test(String(path.at(-1))))) return false;
  if (/^(true|false)$/.test(received)) return typed.toLowerCase() === received;
  const digits = typed.replaceAll("_", "");
  const readings = [Number(digits), ...(/^[+-]?0[0-7]+$/.test(digits) ? [parseInt(digits, 8)] : [])];
  return typed !== "" && readings.some((number) => !Number.isNaN(number) && String(number) === received);
}

/** Returns a problem for each text that YAML changed. `input` is the config as received, and `parsed` as validated. */
export function unquotedValueProblems(input: unknown, parsed: unknown, sources: Sources): Problem[] {
  const asTyped = typedConfig(sources);
  return leavesOf(input).flatMap(([path, received]) => {
    const typed = valueAt(asTyped, path);
    const refusal = (value: unknown, message: string): Problem[] => [
      problem(z.core.toDotPath([...path]), sources.secretKeys.includes(String(path[0])) ? undefined : value, message),
    ];
    if (GO_TIME.test(received) && typed !== received)
      return refusal(received, "is how Pulumi passes an unquoted date: put the date in quotes");
    // A field that takes a number may be written in any form, such as a file mode in octal.
    if (["number", "boolean"].includes(typeof valueAt(parsed, path))) return [];
    return typeof typed === "string" && isMisread(typed, received, path)
      ? refusal(typed, "is unquoted, so YAML changes it: put it in quotes")
      : [];
  });
}
