// What the stack would do to the objects of a Helm release, and Helm to the stack's.
import type { V1Deployment } from "@kubernetes/client-node";
import type { Stored, StoredMeta } from "../../../operator/api/kinds";
import { matchesSelector } from "../../../operator/api/label-selector";
import { STACK_FIELD_MANAGER } from "../../../operator/kube/connect";
import { hasReplicas } from "./conflicts";

const KEEP = "helm.sh/resource-policy";

export interface Found {
  readonly kind: string;
  readonly metadata: StoredMeta;
  readonly subjects?: readonly { readonly kind: string; readonly name: string }[];
}

const isHelms = ({ labels }: StoredMeta): boolean => labels?.["app.kubernetes.io/managed-by"] === "Helm";

const isAdopted = ({ managedFields = [] }: StoredMeta): boolean =>
  managedFields.some(({ manager }) => manager === STACK_FIELD_MANAGER);

function titleOf({ kind, metadata: { namespace, name } }: Found): string {
  return `${kind} ${namespace ? `${namespace}/` : ""}${name}`;
}

/** `namesakes` have the names of the operator's own objects, which the stack applies by force. */
export function nameClashes(namesakes: readonly Found[]): string[] {
  return namesakes
    .filter(({ metadata }) => isHelms(metadata) && !isAdopted(metadata))
    .map((found) => {
      const other = found.metadata.namespace
        ? "set namespace to another one"
        : "give that release another fullnameOverride";
      return `${titleOf(found)} belongs to a Helm release, and the stack would overwrite it: uninstall the release first, or ${other}`;
    });
}

/** The chart labels its pods as we do ours, and gives their webhook port the same name. */
export function selectorClashes(
  deployments: readonly Stored<V1Deployment>[],
  namespace: string,
  matchLabels: Record<string, string>,
): string[] {
  return deployments
    .filter((each) => each.metadata.namespace === namespace && isHelms(each.metadata) && hasReplicas(each))
    .filter(
      ({ metadata, spec }) => !isAdopted(metadata) && matchesSelector({ matchLabels }, spec?.template.metadata?.labels),
    )
    .map(
      ({ metadata }) =>
        `namespace: "${namespace}" holds Helm's Deployment ${metadata.name}, whose pods have the operator's labels and would get its webhook's calls: choose another namespace while both run`,
    );
}

/** Adopting a binding replaces its subjects, which would strip running drivers of their rights. */
export function bindingClashes(jobObjects: readonly Found[], account: string): string[] {
  return jobObjects
    .filter(({ metadata }) => isHelms(metadata) && !isAdopted(metadata))
    .flatMap((found) => {
      const other = found.subjects?.find(({ name }) => name !== account);
      if (!other) return [];
      return `serviceAccounts.spark.name: "${account}" would replace "${other.name}" in Helm's ${titleOf(found)}, and its drivers would lose their rights: use that name, or delete the binding once they have ended`;
    });
}

/** `helm uninstall` reads the mark from the release's stored manifest, so one that kubectl added does not count. */
function isKept({ annotations, managedFields = [] }: StoredMeta): boolean {
  const writers = managedFields.filter(({ fieldsV1 }) => JSON.stringify(fieldsV1 ?? {}).includes(`"f:${KEEP}"`));
  const isByHand = writers.length > 0 && writers.every(({ manager }) => manager?.startsWith("kubectl"));
  return annotations?.[KEEP] === "keep" && !isByHand;
}

/** At most one warning, for the job accounts, Roles and bindings that would go with the release. */
export function uninstallWarnings(jobObjects: readonly Found[]): string[] {
  const doomed = jobObjects.filter(
    ({ metadata }) => isHelms(metadata) && metadata.labels?.["helm.sh/chart"]?.includes("spark") && !isKept(metadata),
  );
  if (doomed.length === 0) return [];
  const shown = doomed.slice(0, 3).map(titleOf).join(", ");
  const more = doomed.length > 3 ? ` and ${doomed.length - 3} more` : "";
  return [
    `\`helm uninstall\` would delete ${shown}${more}, which running drivers need: first run \`helm upgrade\` with "${KEEP}: keep" in spark.serviceAccount.annotations and spark.rbac.annotations (see docs/take-over.md)`,
  ];
}
