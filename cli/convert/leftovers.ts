import { closest, distance } from "fastest-levenshtein";
import { isTree, type Tree } from "../../operator/api/tree";
import { NO_EQUIVALENT } from "./no-equivalent";
import { flag } from "./value-types";
import { isBlank, type Values } from "./values";

/** Whether the value says nothing that the default does not. */
function isWithin(value: unknown, standard: unknown): boolean {
  if (isBlank(value)) return true;
  if (Array.isArray(value)) return Array.isArray(standard) && value.every((item, at) => isWithin(item, standard[at]));
  if (isTree(value))
    return Object.keys(value).every((key) => isWithin(value[key], (standard as Tree | undefined)?.[key]));
  return typeof standard === "boolean" ? flag.safeParse(value).data === standard : String(value) === String(standard);
}

function isAtDefault(path: string, value: unknown, defaults: readonly unknown[]): boolean {
  // Each version of the chart lists other gates, all of them off.
  if (path === "controller.featureGates" && Array.isArray(value))
    return value.every((gate) => isWithin((gate as Tree | null)?.enabled, false));
  return [undefined, ...defaults].some((standard) => isWithin(value, standard));
}

function unknownKeyNote(path: string, known: readonly string[]): string {
  const depth = path.split(".").length;
  const peers = known.map((each) => each.split(".").slice(0, depth).join("."));
  const nearest = closest(path, peers);
  const hint = nearest !== path && distance(path, nearest) <= 2 ? `: did you mean ${nearest}?` : "";
  return `${path} is not a known value of the chart, and is left out${hint}`;
}

/** A note for each value that was not converted and is not the chart's default. Names keys, and never a value. */
export function leftovers(values: Values): string[] {
  const known = [...values.taken, ...NO_EQUIVALENT.flatMap(({ defaults }) => Object.keys(defaults))];
  const visit = (path: string, value: unknown): string[] => {
    if (values.taken.has(path) || isBlank(value)) return [];
    const dropped = NO_EQUIVALENT.find(({ defaults }) => Object.hasOwn(defaults, path));
    if (dropped)
      return isAtDefault(path, value, dropped.defaults[path]!) ? [] : [`${path} has no equivalent: ${dropped.remedy}`];
    if (!isTree(value) || !known.some((each) => each.startsWith(`${path}.`))) return [unknownKeyNote(path, known)];
    return Object.entries(value).flatMap(([key, child]) => visit(`${path}.${key}`, child));
  };
  return Object.entries(values.tree).flatMap(([key, value]) => visit(key, value));
}
