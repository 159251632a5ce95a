// Who gains and loses which rights. Most roles exist in every job namespace, so each sentence covers them all.
import type { Tree } from "../../../operator/api/tree";
import type { ResourceChange } from "../plan/changes";
import { valueAt } from "../plan/field-diff";
import { describeRights, subjectKey } from "../plan/rbac";
import { code, joined, listed } from "../text/markdown";
import { differs, gainedAndLost, impactsIn, onSettings, type Plan, type Rule, type Said } from "./rule";

const AGGREGATE_LABEL = /^rbac\.authorization\.k8s\.io\/aggregate-to-(view|edit)$/;
const MAX_RESOURCES_NAMED = 6;

const keysAt = (inputs: Tree | undefined, ...path: string[]): string[] => Object.keys(valueAt(inputs, ...path) ?? {});

/** A sentence that lacks only its place. Without a namespace it holds for the whole cluster. */
interface Statement {
  readonly namespace: string | undefined;
  readonly text: (place: string) => string;
}

function oncePerPlaces(statements: readonly Statement[]): string[] {
  const groups = Map.groupBy(statements, ({ namespace, text }) => text(namespace ? "namespace" : "cluster"));
  return [...groups.values()].map((group) => {
    const namespaces = group.flatMap(({ namespace }) => namespace ?? []).sort();
    return group[0]!.text(namespaces.length > 0 ? `in ${listed(namespaces)}` : "in the whole cluster");
  });
}

const metadataOf = (inputs: Tree | undefined): { name?: string; namespace?: string } => inputs?.metadata ?? {};

function roleStatements({ before, after }: ResourceChange): Statement[] {
  if (!before || !after) return [];
  const { name = "", namespace } = metadataOf(after);
  const [gained, lost] = gainedAndLost(keysAt(after, "rules"), keysAt(before, "rules"));
  return Object.entries({ gains: gained, loses: lost }).flatMap(([verb, rights]) => {
    const named = joined(describeRights(rights).map(code), "; ", MAX_RESOURCES_NAMED);
    return named ? { namespace, text: (place) => `The role ${code(name)} ${place} ${verb} ${named}.` } : [];
  });
}

function describeAggregation({ before, after }: ResourceChange): Said {
  const targetOf = (inputs?: Tree): string | undefined =>
    keysAt(inputs, "metadata", "labels").flatMap((label) => AGGREGATE_LABEL.exec(label)?.[1] ?? [])[0];
  const target = targetOf(after) ?? targetOf(before);
  if (targetOf(after) === targetOf(before)) return undefined;
  const right = target === "edit" ? "run and change jobs" : "see jobs and run records";
  return `Whoever has Kubernetes' role ${code(target!)} in a namespace ${after ? "may" : "may no longer"} ${right} there.`;
}

export const roles: Rule = ({ changes }) => {
  const changed = changes.filter(({ kind }) => kind === "Role" || kind === "ClusterRole");
  return impactsIn([oncePerPlaces(changed.flatMap(roleStatements)), changed.map(describeAggregation)]);
};

/**
 * The install's own service accounts come and go with it and with its namespaces, which other sentences announce. So
 * only people are named there.
 */
function namesAccounts({ kept }: Plan, namespace: string | undefined): boolean {
  return kept.some(
    ({ before, after }) =>
      before.namespace === after.namespace &&
      before.jobNamespaces.names.includes(namespace!) === after.jobNamespaces.names.includes(namespace!),
  );
}

function bindingStatements({ before, after, isKept, movedFrom }: ResourceChange, plan: Plan): Statement[] {
  if (!after && isKept) return [];
  const [from, to] = [before, after].map((inputs) => keysAt(inputs, "subjects"));
  const [gained, lost] = movedFrom ? [to!, from!] : gainedAndLost(to, from);
  const statement = (inputs: Tree | undefined, subjects: string[], verb: string, link: string): Statement[] => {
    const { namespace } = metadataOf(inputs);
    const role = code(String(valueAt(inputs, "roleRef", "name")));
    const named = subjects
      .filter((subject) => !subject.startsWith("ServiceAccount ") || namesAccounts(plan, namespace))
      // Each namespace's Spark account has the same name, so that one sentence can cover them all.
      .map((subject) => subject.replace(`ServiceAccount ${namespace}/`, "ServiceAccount "));
    if (named.length === 0) return [];
    return [{ namespace, text: (place) => `${verb} the role ${role} ${place} ${link} ${listed(named)}.` }];
  };
  return [...statement(after, gained, "Grants", "to"), ...statement(before, lost, "Takes", "from")];
}

const isBinding = ({ kind }: ResourceChange): boolean => kind.endsWith("RoleBinding");

export const bindings: Rule = (plan) =>
  impactsIn(oncePerPlaces(plan.changes.filter(isBinding).flatMap((change) => bindingStatements(change, plan))));

/** Describes an account that changes under bindings that do not, as when `create` is switched. */
export const serviceAccounts: Rule = ({ changes }) => {
  const rebound = new Set(
    changes
      .filter(isBinding)
      .flatMap(({ before, after }) => gainedAndLost(keysAt(after, "subjects"), keysAt(before, "subjects")).flat()),
  );
  const statements = changes.flatMap(({ kind, action, before, after, isKept, wasDeleted }): Statement[] => {
    const { name = "", namespace } = metadataOf(after ?? before);
    if (kind !== "ServiceAccount" || wasDeleted || rebound.has(subjectKey({ kind, name, namespace }))) return [];
    const account = (place: string): string => `the service account ${code(name)} ${place}`;
    if (action === "create") return [{ namespace, text: (place) => `Creates ${account(place)}, or takes it over.` }];
    if (action !== "delete") return [];
    const text = (place: string): string =>
      isKept
        ? `Leaves ${account(place)} to someone else to manage.`
        : `Deletes ${account(place)}. The pods that run as it lose their rights, and none starts until it exists again.`;
    return [{ namespace, text }];
  });
  return impactsIn(oncePerPlaces(statements));
};

const annotating = (account: string): string =>
  `Changes the annotations of the service account ${account}, and so any cloud identity in them, for pods that start later.`;

export const identities: Rule = ({ changes }) => {
  const annotated = changes.filter(
    ({ kind, proposed }) => kind === "ServiceAccount" && proposed.some(({ path }) => path[1] === "annotations"),
  );
  const statements = annotated.map(({ after }): Statement => {
    const { name = "", namespace } = metadataOf(after);
    return { namespace, text: (place) => annotating(`${code(name)} ${place}`) };
  });
  return impactsIn(oncePerPlaces(statements));
};

/** The operator keeps these accounts itself, so the stack has no resource for them. */
export const selectedIdentities = onSettings(
  ({ before, after: { sparkAccount, jobNamespaces } }) =>
    before.jobNamespaces.selector &&
    jobNamespaces.selector &&
    differs(before.sparkAccount.annotations, sparkAccount.annotations) &&
    annotating(`${code(sparkAccount.name)} in the selected namespaces`),
);

export const sparkAccount = onSettings(
  ({ before: { sparkAccount: from }, after: { sparkAccount: to } }) =>
    from.name !== to.name &&
    `Jobs that name no service account run as ${code(to.name)} from their next start. Drivers that run as ${code(from.name)} can no longer create executors.`,
);
