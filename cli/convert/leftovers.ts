import { closest, distance } from "fastest-levenshtein";
import { isTree, type Tree } from "../../operator/api/tree";
import { NO_EQUIVALENT } from "./no-equivalent";
import { flag } from "./value-types";
import { isBlank, type Values } from "./values";

/** Returns whether the value sets nothing that differs from the default. */
function matchesDefault(value: unknown, standard: unknown): boolean {
  if (isBlank(value)) return true;
  if (Array.isArray(value))
    return Array.isArray(standard) && value.every((item, at) => matchesDefault(item, standard[at]));
  if (isTree(value))
    return Object.keys(value).every((key) => matchesDefault(value[key], (standard as Tree | undefined)?.[key]));
  return typeof standard === "boolean" ? flag.safeParse(value).data === standard : String(value) === String(standard);
}

function isAtDefault(path: string, value: unknown, defaults: readonly unknown[]): boolean {
  // Each chart version lists different feature gates, and all of them are off by default.
  if (path === "controller.featureGates" && Array.isArray(value))
    return value.every((gate) => matchesDefault((gate as Tree | null)?.enabled, false));
  return [undefined, ...defaults].some((standard) => matchesDefault(value, standard));
}

function unknownKeyNote(path: string, known: readonly string[]): string {
  const depth = path.split(".").length;
  const peers = known.map((each) => each.split(".").slice(0, depth).join("."));
  const nearest = closest(path, peers);
  const hint = nearest !== path && distance(path, nearest) <= 2 ? `: did you mean ${nearest}?` : "";
  return `${path} is not a known value of the chart, and is left out${hint}`;
}

/**
 * Returns a note for each value that was not converted and is not the chart's default. Notes name keys, never values.
 */
export function describeLeftovers(values: Values): string[] {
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
