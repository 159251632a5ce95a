// Compares two lists of pip's lines by package, because a list of hundreds says nothing when it is shown whole.
import { packageOf } from "../../../operator/core/dependencies";
import { Masked, UNKNOWN } from "../text/masking";

export interface RequirementChange {
  readonly before?: string;
  readonly after?: string;
}

const plainOf = (line: unknown): string => (line instanceof Masked ? line.plain : String(line));

/** A line without its hashes, and with its credentials masked. */
function shownOf(line: unknown): string {
  if (line === UNKNOWN) return "(known after up)";
  return (line instanceof Masked ? line.toJSON() : String(line)).split(" --hash", 1)[0]!.trim();
}

/** Returns the lines that `others` lacks. A value that is not a list is absent, secret or not known yet. */
function linesOnlyIn(lines: unknown, others: unknown): string[] {
  const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : value === undefined ? [] : [value]);
  const known = new Set(listOf(others).map(plainOf));
  return listOf(lines).flatMap((line) => (known.has(plainOf(line)) ? [] : shownOf(line)));
}

export function requirementChanges(before: unknown, after: unknown): RequirementChange[] {
  const removed = Map.groupBy(linesOnlyIn(before, after), packageOf);
  const added = linesOnlyIn(after, before).map((line) => {
    const earlier = removed.get(packageOf(line))?.pop();
    return { before: earlier, after: earlier === line ? `${line}, with other hashes or credentials` : line };
  });
  return [...added, ...[...removed.values()].flat().map((line) => ({ before: line }))];
}
