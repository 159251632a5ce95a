import { NO_PREFIX } from "../../components/manifests/metadata";
import { bundleName } from "../../components/manifests/operator-pod";
import { isTree } from "../../operator/api/tree";
import type { Action, ResourceChange } from "./plan/changes";
import { diffFields, valueAt, type FieldChange } from "./plan/field-diff";
import { describeRights, SET_KEYS } from "./plan/rbac";
import { requirementChanges } from "./plan/requirement-changes";
import { joined, shorten } from "./text/markdown";
import { MASK, maskText, SECRET, UNKNOWN } from "./text/masking";

const MAX_VALUE_LENGTH = 160;
const MAX_PATH_LENGTH = 300;
const NOT_KNOWN = "(known after up)";
const MAX_NAMESPACES_NAMED = 5;
/** GitHub colours the lines of a diff block that start with these marks. */
const MARKS: Record<Action, string> = { create: "+", update: "!", replace: "!", delete: "-" };
/** These fields are hidden, because they are derived from other fields that are shown. */
const DERIVED = /^(checksum\/.*|drifted|triggers|__defaults|__inputs)$/;
/** What it means when only such a field changes, for the kinds that have no pods. */
const DERIVED_NOTES: Record<string, string> = {
  AdmissionProbe: "the webhook is tried again",
  ApplicationResult: "awaited again",
};

function formatValue(value: unknown): string {
  if (value === UNKNOWN) return NOT_KNOWN;
  const json = JSON.stringify(value);
  return [SECRET, MASK].find((mark) => json === `"${mark}"`) ?? shorten(json, MAX_VALUE_LENGTH);
}

function pathText(path: readonly string[]): string {
  const [first, second, ...rest] = path;
  const text = (first === "objects" && second ? [`${second} `, ...rest] : path)
    .join(".")
    .replace(/ \.|\.(?=\[)/g, (join) => join.slice(0, -1));
  return shorten(text.trim().replace(/\p{Cc}/gu, " "), MAX_PATH_LENGTH);
}

function fieldLine({ path, before, after }: FieldChange): string {
  if (path[0] === "__provider") return "!   the provider's code";
  const isWholeObject = path[0] === "objects" && path.length === 2;
  if (before === undefined) return `+   ${pathText(path)}${isWholeObject ? "" : `: ${formatValue(after)}`}`;
  if (after === undefined) return `-   ${pathText(path)}${isWholeObject ? "" : `: ${formatValue(before)}`}`;
  return `!   ${pathText(path)}: ${formatValue(before)} → ${formatValue(after)}`;
}

/** Shows a line for each changed package, also where `deps` is added or removed as a whole. */
function linesFor(change: FieldChange): string[] {
  const { path, before, after } = change;
  if (path.at(-1) === "deps" && [before, after].some((deps) => valueAt(deps, "requirements")) && !(before && after))
    return diffFields(before ?? {}, after ?? {}, path).flatMap(linesFor);
  const packages = path.slice(-2).join(".") === "deps.requirements" ? requirementChanges(before, after) : [];
  return (
    packages.length > 0 ? packages.map((each) => ({ path, before: each.before, after: each.after })) : [change]
  ).map(fieldLine);
}

/** Splits the change of a whole set of rights or subjects into its members. */
function membersOf(change: FieldChange): FieldChange[] {
  const { path, before = {}, after = {} } = change;
  return SET_KEYS.includes(path.at(-1) ?? "") && isTree(before) && isTree(after)
    ? diffFields(before, after, path)
    : [change];
}

const isMember = ({ path, before, after }: FieldChange): boolean =>
  SET_KEYS.includes(path.at(-2) ?? "") && (before ?? after) === true;

function memberLines(changes: readonly FieldChange[]): string[] {
  const sets = Map.groupBy(changes, ({ path, after }) => `${after ? "+" : "-"}   ${pathText(path.slice(0, -1))}`);
  return [...sets].flatMap(([start, group]) => {
    const members = group.map(({ path }) => path.at(-1)!);
    const texts = start.endsWith("rules") ? describeRights(members) : members;
    return texts.map((text) => `${start}: ${pathText([maskText(text).replace(UNKNOWN, NOT_KNOWN)])}`);
  });
}

/** A configuration repeats its namespaces and its policy in the webhook of each kind. */
function oncePerWebhooks(changes: readonly FieldChange[]): FieldChange[] {
  const groups = Map.groupBy(changes, ({ path, before, after }) =>
    JSON.stringify([path[0], path.slice(2), before, after]),
  );
  return [...groups.values()].map((group) => {
    const [first] = group as [FieldChange];
    return group.length > 1 ? { ...first, path: first.path.with(1, `[${group.length} of them]`) } : first;
  });
}

function fieldLines({ kind }: ResourceChange, changes: readonly FieldChange[]): string[] {
  const {
    plain = [],
    members = [],
    schema = [],
    caBundle,
  } = Object.groupBy(changes.flatMap(membersOf), (change) => {
    const { path } = change;
    if (isMember(change)) return "members";
    if (kind === "CustomResourceDefinition" && path.includes("schema")) return "schema";
    if (path.at(-1) === "caBundle") return "caBundle";
    return DERIVED.test(path.at(-1) ?? "") || (kind === "Code" && path[0] === "archive") ? "derived" : "plain";
  });
  return [
    ...(kind.endsWith("WebhookConfiguration") ? oncePerWebhooks(plain) : plain).flatMap(linesFor),
    ...memberLines(members),
    ...(schema.length > 0 ? [`!   its schema, in ${schema.length} places`] : []),
    ...(caBundle ? ["!   the CAs that it trusts"] : []),
  ];
}

const heading = ({ action, kind, name }: ResourceChange, note = ""): string =>
  `${MARKS[action]} ${kind} ${name}${note}`;

/**
 * Returns whether a change is to the bundle's Secret, whose deletion is hidden because the Deployment's diff shows it.
 */
const isBundle = ({ kind, name }: ResourceChange): boolean =>
  kind === "Secret" && name.includes(bundleName(NO_PREFIX, ""));

/** Returns the lines of all the changes. A role or a binding that changes alike in several namespaces is shown once. */
export function allLines(changes: readonly ResourceChange[], linesOf: (change: ResourceChange) => string[]): string[] {
  const groups = Map.groupBy(changes, (change, index) => {
    const isRepeated = /^Role(Binding)?$/.test(change.kind);
    return isRepeated ? linesOf({ ...change, name: change.name.split("/").at(-1)! }).join("\n") : index;
  });
  return [...groups.values()].flatMap((group) => {
    const [first] = group as [ResourceChange];
    if (group.length === 1) return linesOf(first);
    const namespaces = joined(group.map(({ name }) => name.split("/")[0]!).sort(), ", ", MAX_NAMESPACES_NAMED);
    return linesOf({ ...first, name: `${first.name.split("/").at(-1)!} in ${namespaces}` });
  });
}

export function proposedLines(change: ResourceChange): string[] {
  const { action, isKept, wasDeleted } = change;
  if (action === "delete")
    return isBundle(change) ? [] : [heading(change, isKept ? " (leaves the stack, and stays in the cluster)" : "")];
  return action === "create" && !wasDeleted ? creationLines(change) : updateLines(change);
}

function creationLines(change: ResourceChange): string[] {
  const objects = isTree(change.after?.objects) ? Object.keys(change.after.objects) : [];
  const note = isBundle(change) ? " (the operator's code)" : "";
  return [heading(change, note), ...objects.map((id) => `+   ${id}`), ...fieldLines(change, change.proposed)];
}

function updateLines(change: ResourceChange): string[] {
  const { action, proposed, hidden } = change;
  const lines = [
    ...fieldLines(change, proposed),
    ...hidden.map((key) => `!   ${key}: a secret value, changed here or in the cluster`),
  ];
  if (lines.length > 0 || action === "replace")
    return [heading(change, action === "replace" ? " (replaced)" : ""), ...lines];
  if (proposed.length > 0)
    return [heading(change, ` (${DERIVED_NOTES[change.kind] ?? "new pods, for the new settings"})`)];
  if (driftLines(change).length > 0) return [];
  return [
    heading(
      change,
      /Role/.test(change.kind) ? " (the same rights, written otherwise)" : " (applied again, as it was not ready)",
    ),
  ];
}

export function driftLines(change: ResourceChange): string[] {
  if (change.wasDeleted) return [`- ${change.kind} ${change.name} was deleted`];
  return change.drift.length > 0 ? [`! ${change.kind} ${change.name}`, ...fieldLines(change, change.drift)] : [];
}
