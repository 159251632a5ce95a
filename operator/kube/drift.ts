import type { V1ManagedFieldsEntry } from "@kubernetes/client-node";
import type { KubeObject, Stored } from "../api/kinds";
import { isTree, mergeTrees, type Tree } from "../api/tree";

/**
 * Returns the live object, reduced to the fields in `wanted` and any that were added with kubectl. API server defaults
 * and other controllers' fields are left out, because they are not drift.
 */
export function observeFields(live: Stored<unknown>, wanted: KubeObject): KubeObject {
  const edits = manualEdits(live);
  const shape = edits.reduce<unknown>((merged, { fieldsV1 }) => mergeTrees(shapeOf(fieldsV1), merged), wanted);
  const projected = project(live, shape) as KubeObject;
  return edits.length > 0 ? { ...projected, editedBy: edits.map(({ manager }) => manager) } : projected;
}

function project(live: unknown, shape: unknown): unknown {
  if (Array.isArray(live) && Array.isArray(shape)) {
    const nameOf = (item: unknown): unknown => (isTree(item) ? item.name : undefined);
    const shapeFor = (item: unknown, index: number): unknown =>
      nameOf(item) === undefined || nameOf(shape[index]) === nameOf(item)
        ? shape[index]
        : shape.find((each) => nameOf(each) === nameOf(item));
    return live.map((item, index) => project(item, shapeFor(item, index)));
  }
  if (!isTree(live) || !isTree(shape)) return live;
  const keys = Object.keys(shape).filter((key) => shape[key] !== undefined && live[key] !== undefined);
  return Object.fromEntries(keys.map((key) => [key, project(live[key], shape[key])]));
}

/** Managed fields write a field as `f:name`. List items are left out, because `project` keeps every item anyway. */
function shapeOf(fields: unknown): unknown {
  const entries = Object.entries(fields as Tree).filter(([key]) => key.startsWith("f:"));
  return entries.length > 0 ? Object.fromEntries(entries.map(([key, child]) => [key.slice(2), shapeOf(child)])) : true;
}

/** `kubectl rollout restart` does not count as an edit, because reverting it would restart the pods a second time. */
function manualEdits({ metadata }: Stored<unknown>): V1ManagedFieldsEntry[] {
  return (metadata.managedFields ?? []).filter(
    ({ manager = "", subresource }) =>
      manager.startsWith("kubectl") && manager !== "kubectl-rollout" && subresource !== "status",
  );
}

/**
 * Returns managed fields in which `manager` has also applied the fields added with kubectl, and those that it wrote
 * with a create or an update. Server-side apply removes only fields that the same manager applied before, so this lets
 * the next apply remove the unwanted ones. Returns undefined if there is nothing to take over.
 */
export function takeOverFields(live: Stored<unknown>, manager: string): V1ManagedFieldsEntry[] | undefined {
  const ownUpdates = (live.metadata.managedFields ?? []).filter(
    (entry) => entry.manager === manager && entry.operation === "Update" && !entry.subresource,
  );
  const edits = [...manualEdits(live), ...ownUpdates];
  if (edits.length === 0) return undefined;
  const others = live.metadata.managedFields!.filter((entry) => !edits.includes(entry));
  const ours = others.find((entry) => entry.manager === manager && entry.operation === "Apply");
  const fieldsV1 = edits.reduce<unknown>((merged, edit) => mergeTrees(merged, edit.fieldsV1), ours?.fieldsV1) as object;
  return [
    ...others.filter((entry) => entry !== ours),
    { ...edits[0], manager, operation: "Apply", subresource: undefined, fieldsV1 },
  ];
}
