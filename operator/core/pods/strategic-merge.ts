import { isTree, type Tree } from "../../api/tree";

/** The merge key of each pod list that Kubernetes merges item by item. Every other list is replaced. */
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

/** Applies a strategic merge patch to a pod template. Null removes a field; `$patch` may be `delete` or `replace`. */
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
    // A volume can have only one source, so a patched volume is replaced rather than merged.
    items.set(item[key], merge(field === "volumes" ? undefined : items.get(item[key]), item, ""));
  }
  return [...items.values()].filter((item) => item !== null);
}
