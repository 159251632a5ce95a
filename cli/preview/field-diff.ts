import { isDeepStrictEqual } from "node:util";
import { isTree, type Tree } from "../../operator/api/tree";
import { parseProperties } from "../../operator/build/submission/java-properties";

export const SECRET = "[secret]";
export const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
/** The key by which Pulumi marks an encrypted value in its state. */
const SIGNATURE = "4dabf18193072939515e22adb298388d";

export interface FieldChange {
  readonly path: readonly string[];
  readonly before: unknown;
  readonly after: unknown;
}

/** Inputs in the form in which they are compared: secrets masked, and embedded files opened up into their keys. */
export function readable(value: unknown, key = ""): unknown {
  if (Array.isArray(value)) return value.map((item) => readable(item));
  if (typeof value === "string") return opened(value, key);
  if (!isTree(value)) return value;
  if (SIGNATURE in value) return SECRET;
  return Object.fromEntries(Object.entries(value).map(([name, child]) => [name, readable(child, name)]));
}

function opened(text: string, name: string): unknown {
  if (/^(spark-defaults\.conf|log4j2\.properties)$/.test(name)) return Object.fromEntries(parseProperties(text));
  if (name !== "settings.json") return text;
  try {
    return JSON.parse(text);
  } catch {
    // Spoilt by hand, which is itself the drift to show.
    return text;
  }
}

/** Each leaf that differs. Whatever is added or removed whole is one change. */
export function diffFields(before: unknown, after: unknown, path: readonly string[] = []): FieldChange[] {
  if (isDeepStrictEqual(before, after)) return [];
  const [left, right] = Array.isArray(before) && Array.isArray(after) ? keyed(before, after) : [before, after];
  if (!isTree(left) || !isTree(right)) return [{ path, before, after }];
  const changes = Object.keys({ ...left, ...right }).flatMap((key) =>
    diffFields(left[key], right[key], [...path, key]),
  );
  // Only the order differs.
  return changes.length > 0 ? changes : [{ path, before, after }];
}

/** Named items are paired by name, so that one inserted does not show as a change to all that follow. */
function keyed(before: unknown[], after: unknown[]): [unknown, unknown] {
  if (![...before, ...after].every(isTree)) return [before, after];
  const [left, right] = [before as Tree[], after as Tree[]];
  const areNamed = [left, right].every(
    (list) => new Set(list.map(({ name }) => name).filter(Boolean)).size === list.length,
  );
  const byKey = (list: Tree[]): Tree =>
    Object.fromEntries(list.map((item, index) => [`[${areNamed ? String(item.name) : index}]`, item]));
  return [byKey(left), byKey(right)];
}

/** The value at a path of keys, if there is one. */
export function dig(value: unknown, ...keys: string[]): unknown {
  return keys.reduce((inner, key) => (isTree(inner) ? inner[key] : undefined), value);
}
