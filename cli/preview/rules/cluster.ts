// The cluster that the stack reaches, and the CRDs that it keeps there.
import type { Kind } from "../../../operator/api/kinds";
import { SPARK_APPLICATION } from "../../../operator/api/spark-application/kind";
import type { ResourceChange } from "../plan/changes";
import { valueAt } from "../plan/field-diff";
import { code } from "../text/markdown";
import { impactsIn, isRemoval, loss, onKind, onSetting, type Rule } from "./rule";

const CRD = "CustomResourceDefinition";

export const connection = onKind("kubernetes", ({ action, before, after, hidden }) => {
  if (action !== "update") return undefined;
  const caution = "If that is another cluster, the install in the old one stays, and no stack manages it.";
  if (before!.context !== after!.context)
    return `Reaches the cluster through the context ${code((after!.context as string | undefined) ?? "of its kubeconfig")}. ${caution}`;
  const isOther = hidden.includes("kubeconfig") || before!.kubeconfig !== after!.kubeconfig;
  return isOther && `Reaches the cluster with another kubeconfig. ${caution}`;
});

const removesCrdOf = ({ plural }: Kind, { kind, name, action }: ResourceChange): boolean =>
  kind === CRD && name.startsWith(`${plural}.`) && isRemoval(action);

export function deletesCrdOf(kind: Kind, change: ResourceChange): boolean {
  return removesCrdOf(kind, change) && !change.isKept;
}

export const crds = onKind(CRD, (change, { applications, kept, changes }) => {
  const { action, name, isKept, before, after } = change;
  const kind = code(String(valueAt(after ?? before, "spec", "names", "kind")));
  if (action === "create") return kept.length > 0 && !before && `Adds the kind ${kind} to the cluster.`;
  if (!isRemoval(action)) return undefined;
  if (!isKept) {
    const objects = deletesCrdOf(SPARK_APPLICATION, change) ? `${applications ?? "remaining"} applications` : "objects";
    return loss(`Deletes the CRD ${code(name)} and its ${objects}.`);
  }
  if (changes.some((each) => removesCrdOf(SPARK_APPLICATION, each)))
    return "Leaves the CRDs and their objects in the cluster, where no later `up` upgrades them.";
  return `Leaves the CRD of ${kind} and its objects in the cluster.`;
});

/** Pulumi counts a resource as the same when only this option changes. */
export const retention: Rule = ({ preview: { stored, steps } }) => {
  const wasKept = new Map(stored.map(({ urn, retainOnDelete = false }) => [urn, retainOnDelete]));
  const said = steps.map(({ op, urn, newState }) => {
    if (op === "delete" || !newState?.type.endsWith(`:${CRD}`)) return undefined;
    const { retainOnDelete: isKept = false } = newState;
    if (wasKept.get(urn) !== !isKept) return undefined;
    return isKept
      ? "A later `destroy` keeps the CRDs, with every job and schedule."
      : "A later `destroy` deletes the CRDs, and with them every job, schedule and record.";
  });
  return impactsIn(said);
};

export const groupPrefix = onSetting(
  "groupPrefix",
  (to) =>
    `Serves the API groups ${to ? `with the prefix ${code(to)}` : "without a prefix"}, so every manifest needs a new ${code("apiVersion")}.`,
);
