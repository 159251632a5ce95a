// Helpers that add to a pod's lists without modifying their input or adding an item twice.

type Identify<Item> = (item: Item) => unknown;

export const byName = ({ name }: { name?: string }): unknown => name;

/** Appends the items that the list lacks. */
export function addMissing<Item>(list: Item[] | undefined, items: readonly Item[], identify: Identify<Item>): Item[] {
  const seen = new Set(list?.map(identify));
  const isNew = (item: Item): boolean => seen.size < seen.add(identify(item)).size;
  return [...(list ?? []), ...items.filter(isNew)];
}

/** Appends the items, and removes existing items with the same identity. */
export function addLast<Item>(list: Item[] | undefined, items: readonly Item[], identify: Identify<Item>): Item[] {
  const replaced = new Set(items.map(identify));
  return [...(list ?? []).filter((item) => !replaced.has(identify(item))), ...items];
}

/** Returns `base` with `changes` applied, skipping values that are undefined, empty strings or empty lists. */
export function overlay<Model extends object>(base: Model, changes: Partial<Model>): Model {
  const result = { ...base };
  for (const key in changes) {
    const value = changes[key];
    const isBlank = value === undefined || value === "" || (Array.isArray(value) && value.length === 0);
    if (!isBlank) result[key] = value;
  }
  return result;
}

/** Returns undefined for an empty map, to match how the API server stores one. */
export function unlessEmpty<Model extends object>(map: Model | undefined): Model | undefined {
  return map && Object.keys(map).length > 0 ? map : undefined;
}
