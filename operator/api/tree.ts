export type Tree = Record<string, unknown>;

export function isTree(value: unknown): value is Tree {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Returns a map's own value for a key that a user chose. Plain indexing would also find `constructor` in every map. */
export function ownValue<Value>(map: Readonly<Record<string, Value>> | undefined, key: string): Value | undefined {
  return map && Object.hasOwn(map, key) ? map[key] : undefined;
}

/** Merges maps field by field. Anything else in `over`, a list included, replaces what `base` has. */
export function mergeTrees(base: unknown, over: unknown): unknown {
  if (!isTree(base) || !isTree(over)) return over ?? base;
  return Object.fromEntries(
    Object.keys({ ...base, ...over }).map((key) => [key, mergeTrees(ownValue(base, key), ownValue(over, key))]),
  );
}

/** Returns a deep copy through JSON, which drops undefined values and shares no references. */
export function asJson<Value>(value: Value): Value {
  return JSON.parse(JSON.stringify(value)) as Value;
}

/** Drops null and undefined fields, because Go clients write null for a field that is unset. */
export function withoutNulls<Model extends object>(model: Model | undefined): Model {
  return Object.fromEntries(Object.entries(model ?? {}).filter(([, it]) => it !== null && it !== undefined)) as Model;
}
