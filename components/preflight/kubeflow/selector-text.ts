import type { LabelSelector } from "../../../operator/api/label-selector";

type Requirement = NonNullable<LabelSelector["matchExpressions"]>[number];

const KEY = String.raw`[\w./-]+`;
const PRESENCE = new RegExp(String.raw`^(!?)\s*(${KEY})$`);
const EQUALITY = new RegExp(String.raw`^(${KEY})\s*(!=|==?)\s*([\w.-]*)$`);
const MEMBERSHIP = new RegExp(String.raw`^(${KEY})\s+(in|notin)\s*\(([\w\s.,-]*)\)$`);

/** Parses a selector in the format of `kubectl --selector`. Returns undefined for invalid text, and for `<` and `>`. */
export function parseSelectorText(text: string): LabelSelector | undefined {
  // A comma between parentheses separates values, not terms.
  const terms = text.split(/,(?![^(]*\))/).map((term) => requirementOf(term.trim()));
  return terms.every((term) => term !== undefined) ? { matchExpressions: terms } : undefined;
}

function requirementOf(term: string): Requirement | undefined {
  const presence = PRESENCE.exec(term);
  if (presence) return { key: presence[2]!, operator: presence[1] ? "DoesNotExist" : "Exists" };
  const [, key, operator, values] = EQUALITY.exec(term) ?? MEMBERSHIP.exec(term) ?? [];
  if (key === undefined) return undefined;
  return {
    key,
    operator: operator === "!=" || operator === "notin" ? "NotIn" : "In",
    values: values!.split(",").map((value) => value.trim()),
  };
}
