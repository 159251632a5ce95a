import { isTree, type Tree } from "../../../api/tree";

/** The lists of a pod that Kubernetes merges item by item, and the key by which. It replaces every other list. */
const MERGE_KEYS: Readonly<Record<string, string>> = {
  containers: "name",
  initContainers: "name",
  env: "name",
  volumes: "name",
  imagePullSecrets: "name",
  resourceClaims: "name",
  schedulingGates: "name",
  volumeMounts: "mountPath",
  volumeDevices: "devicePath",
  ports: "containerPort",
  hostAliases: "ip",
  topologySpreadConstraints: "topologyKey",
};

/** A strategic merge patch of a pod template: null removes a field, and `$patch` may be `delete` or `replace`. */
export function mergePod<Template>(template: Template, patch: Template): Template {
  return merge(template, patch, "") as Template;
}

function merge(base: unknown, patch: unknown, field: string): unknown {
  if (Array.isArray(patch) && Object.hasOwn(MERGE_KEYS, field))
    return mergeItems(Array.isArray(base) ? (base as Tree[]) : [], patch.filter(isTree), field);
  if (!isTree(patch)) return patch;
  const { $patch, ...fields } = patch;
  if ($patch === "delete") return null;
  const kept = isTree(base) && $patch !== "replace" ? base : {};
  const merged = Object.entries(fields).map(([key, value]) => [key, merge(kept[key], value, key)] as const);
  return Object.fromEntries(
    Object.entries({ ...kept, ...Object.fromEntries(merged) }).filter(([, value]) => value !== null),
  );
}

function mergeItems(base: Tree[], patch: Tree[], field: string): unknown[] {
  const key = MERGE_KEYS[field]!;
  const isReplacement = (item: Tree): boolean => item.$patch === "replace" && !(key in item);
  const items = new Map<unknown, unknown>(patch.some(isReplacement) ? [] : base.map((item) => [item[key], item]));
  for (const item of patch.filter((each) => !isReplacement(each))) {
    // A volume has one source, so a patch that names it replaces it.
    items.set(item[key], merge(field === "volumes" ? undefined : items.get(item[key]), item, ""));
  }
  return [...items.values()].filter((item) => item !== null);
}
