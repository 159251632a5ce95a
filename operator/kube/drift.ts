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

/** Other controllers, and `kubectl rollout restart`, write to these parts of an object without changing what it does. */
const OPEN_FIELDS: Tree = { "f:metadata": true, "f:status": true, "f:spec": { "f:template": { "f:metadata": true } } };

/** Splits a manager's fields into those that define the object's behaviour, and those that others may write. */
function splitFields(fields: Tree, rules = OPEN_FIELDS): Record<"defining" | "open", Tree> {
  const parts: Record<"defining" | "open", Tree> = { defining: {}, open: {} };
  for (const [key, child] of Object.entries(fields)) {
    const rule = rules[key];
    if (!isTree(rule)) {
      parts[rule ? "open" : "defining"][key] = child;
      continue;
    }
    const { defining, open } = splitFields(child as Tree, rule);
    if (!isEmpty(defining)) parts.defining[key] = defining;
    if (!isEmpty(open)) parts.open[key] = open;
  }
  return parts;
}

const isEmpty = (fields: object): boolean => Object.keys(fields).length === 0;

function foreignEntries({ metadata }: Stored<unknown>, manager: string): V1ManagedFieldsEntry[] {
  return (metadata.managedFields ?? []).filter((entry) => entry.manager !== manager && !entry.subresource);
}

function definingFields(entries: readonly V1ManagedFieldsEntry[]): Tree {
  return entries.reduce<Tree>(
    (merged, { fieldsV1 = {} }) => mergeTrees(merged, splitFields(fieldsV1 as Tree).defining) as Tree,
    {},
  );
}

/**
 * Returns `wanted` with the live value of each field outside metadata and status that another manager wrote, whichever
 * tool that was. No manager owns a default or a quantity's new spelling, so an untouched object equals `wanted`.
 */
export function withForeignFields(live: Stored<unknown>, wanted: KubeObject, manager: string): KubeObject {
  const fields = definingFields(foreignEntries(live, manager));
  return isEmpty(fields) ? wanted : (overlay(wanted, live, fields) as KubeObject);
}

function overlay(wanted: unknown, live: unknown, fields: Tree): unknown {
  if (live === undefined) return wanted;
  if (isEmpty(fields)) return live;
  if (Array.isArray(wanted) && Array.isArray(live)) return overlayItems(wanted as Tree[], live as Tree[], fields);
  if (!isTree(wanted) || !isTree(live)) return live;
  const written = Object.keys(live).filter((key) => `f:${key}` in fields);
  const values = written.map((key) => [key, overlay(wanted[key], live[key], fields[`f:${key}`] as Tree)] as const);
  return { ...wanted, ...Object.fromEntries(values) };
}

/** Managed fields write a list item as `k:` and the JSON of its key, of which a default may be a part. */
function overlayItems(wanted: readonly Tree[], live: readonly Tree[], fields: Tree): unknown[] {
  const items: unknown[] = [...wanted];
  for (const [text, child] of Object.entries(fields).filter(([text]) => text.startsWith("k:"))) {
    const key = Object.entries(JSON.parse(text.slice(2)) as Tree);
    const hasKey = (item: Tree): boolean => key.every(([name, value]) => (item[name] ?? value) === value);
    const index = wanted.findIndex(hasKey);
    const found = live.find(hasKey);
    if (index >= 0) items[index] = overlay(wanted[index], found, child as Tree);
    else if (found) items.push(found);
  }
  return items;
}

/**
 * Returns managed fields in which `manager` has applied all that `withForeignFields` reports, so that its next apply
 * removes the unwanted fields. The other managers keep their labels and annotations.
 */
export function takeOverForeignFields(live: Stored<unknown>, manager: string): V1ManagedFieldsEntry[] {
  const foreign = foreignEntries(live, manager);
  const others = live.metadata.managedFields!.filter((entry) => !foreign.includes(entry));
  const ours = others.find((entry) => entry.manager === manager && entry.operation === "Apply");
  const fieldsV1 = mergeTrees(ours?.fieldsV1, definingFields(foreign)) as object;
  return [
    ...others.filter((entry) => entry !== ours),
    ...foreign
      .map((entry) => ({ ...entry, fieldsV1: splitFields((entry.fieldsV1 ?? {}) as Tree).open }))
      .filter((entry) => !isEmpty(entry.fieldsV1)),
    { ...(ours ?? foreign[0]), manager, operation: "Apply", fieldsV1 },
  ];
}
