// A team's quota and Pod Security level, which are inputs of its namespace's resource.
import { POD_SECURITY_LEVELS, type PodSecurityLevel } from "../../../components/config/team-schema";
import { InvalidInput, orInvalid } from "../../../operator/api/invalid-input";
import { parseQuantity } from "../../../operator/api/kubernetes-syntax";
import type { Tree } from "../../../operator/api/tree";
import { buildTrialSubmission, checkQuota, withStackDefaults } from "../../../operator/core/application";
import { valueAt } from "../plan/field-diff";
import { keptEntries, type Entry } from "../plan/states";
import { code, joined, listed } from "../text/markdown";
import { applicationOf } from "./defaults";
import { onKind, proposes, type Plan } from "./rule";

const KIND = "Namespace";

const limitsIn = (inputs: Tree | undefined): Record<string, string> =>
  (valueAt(inputs, "quota", "resourceQuota", "hard") ?? {}) as Record<string, string>;

export const quota = onKind(KIND, ({ name, before, after }) => {
  const from = limitsIn(before);
  const to = limitsIn(after);
  const hadQuota = Object.keys(from).length > 0;
  if (!after) return hadQuota && `The quota of ${code(name)} stays in force, and no stack manages it.`;
  if (Object.keys(to).length === 0)
    return hadQuota && `Removes the quota of ${code(name)}, so its jobs may take the whole cluster.`;
  const changed = Object.keys({ ...from, ...to }).filter((resource) => from[resource] !== to[resource]);
  const amountOf = (limit: string | undefined): number => (limit === undefined ? Infinity : parseQuantity(limit)!);
  const isLower = before && changed.some((resource) => amountOf(to[resource]) < amountOf(from[resource]));
  const amounts = changed.map((resource) =>
    code(`${resource}: ${hadQuota ? `${from[resource] ?? "no limit"} → ` : ""}${to[resource] ?? "no limit"}`),
  );
  const effect = isLower ? " Running pods go on, but no new one starts while the namespace is over it." : "";
  return (
    changed.length > 0 && `${hadQuota ? "Changes" : "Sets"} the quota of ${code(name)}: ${joined(amounts)}.${effect}`
  );
});

function exceeds(entry: Entry, hard: Record<string, string>, { settings }: Plan): boolean {
  const install = settings.find(({ groupPrefix }) => groupPrefix === entry.groupPrefix) ?? {};
  const submission = orInvalid(() => buildTrialSubmission(withStackDefaults(applicationOf(entry), install)));
  if (submission instanceof InvalidInput) return false;
  const empty = { metadata: { name: "", namespace: entry.namespace, uid: "", resourceVersion: "" }, spec: { hard } };
  return orInvalid(() => checkQuota(submission, [empty])) instanceof InvalidInput;
}

export const unfitting = onKind(KIND, (change, plan) => {
  if (!proposes(change, "quota")) return undefined;
  const names = keptEntries(plan.preview)
    .filter((entry) => entry.namespace === change.name && exceeds(entry, limitsIn(change.after), plan))
    .map(({ namespace, name }) => `${namespace}/${name}`);
  return (
    names.length > 0 &&
    `**Warning:** The driver and first executors of ${listed(names)} would not fit in that quota, even alone.`
  );
});

export const podSecurity = onKind(KIND, ({ name, before, after }) => {
  const [from, to] = [before, after].map((inputs) => inputs?.podSecurity as PodSecurityLevel | undefined);
  if (from === to) return undefined;
  if (!after) return `The Pod Security level ${code(from!)} stays on ${code(name)}, and no stack manages it.`;
  if (!to) return `Stops enforcing the Pod Security level ${code(from!)} in ${code(name)}.`;
  if (from && POD_SECURITY_LEVELS.indexOf(to) < POD_SECURITY_LEVELS.indexOf(from))
    return `Lowers the Pod Security level of ${code(name)} from ${code(from)} to ${code(to)}.`;
  const effect = before
    ? " Running pods go on, but a new one that falls short is refused, even an executor of a running job."
    : "";
  return `Enforces the Pod Security level ${code(to)} in ${code(name)}.${effect}`;
});
