// Rights and subjects as sets. Compared as lists, one removed rule would show as a change to every rule after it.
import type { RbacV1Subject, V1PolicyRule } from "@kubernetes/client-node";
import { isTree, type Tree } from "../../../operator/api/tree";

/** The inputs that `asSet` converts. */
export const SET_KEYS = ["rules", "subjects"];

function rightsIn({
  verbs,
  apiGroups = [],
  resources = [],
  resourceNames,
  nonResourceURLs = [],
}: V1PolicyRule): string[] {
  // This is kubectl's spelling, in which a subresource follows the group.
  const qualified = apiGroups.flatMap((group) =>
    resources.map((each) => each.replace(/^[^/]+/, (plural) => (group ? `${plural}.${group}` : plural))),
  );
  const named = resourceNames?.length
    ? qualified.flatMap((each) => resourceNames.map((name) => `${each} named ${name}`))
    : qualified;
  return [...named, ...nonResourceURLs].flatMap((target) => verbs.map((verb) => `${verb} ${target}`));
}

export function subjectKey({ kind, name, namespace }: RbacV1Subject): string {
  return `${kind} ${namespace ? `${namespace}/` : ""}${name}`;
}

/** Returns a role's rules or a binding's subjects as a map with a key for each member, and any other list not at all. */
export function asSet(key: string, items: readonly unknown[]): Tree | undefined {
  const setOf = (members: string[]): Tree => Object.fromEntries(members.map((member) => [member, true]));
  if (key === "subjects" && items.every(isTree))
    return setOf((items as readonly object[] as RbacV1Subject[]).map(subjectKey));
  const isRule = (item: unknown): item is V1PolicyRule => isTree(item) && Array.isArray(item.verbs);
  return key === "rules" && items.every(isRule) ? setOf(items.flatMap(rightsIn)) : undefined;
}

/** Returns one text for each resource, such as `get, list secrets`. */
export function describeRights(rights: readonly string[]): string[] {
  const byTarget = Map.groupBy(rights, (right) => right.slice(right.indexOf(" ") + 1));
  return [...byTarget].map(([target, each]) => `${each.map((right) => right.split(" ")[0]).join(", ")} ${target}`);
}
