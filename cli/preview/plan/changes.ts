import { isDeepStrictEqual } from "node:util";
import { SETTINGS_KEY } from "../../../components/manifests/operator";
import { isTree, type Tree } from "../../../operator/api/tree";
import { maskCredentials, SECRET } from "../text/masking";
import { diffFields, valueAt, normaliseInputs, type FieldChange } from "./field-diff";
import type { Preview, ResourceState, Step } from "./pulumi-cli";

const GUARD = "DriftGuard";
const ACTIONS = ["create", "update", "replace", "delete"] as const;
export type Action = (typeof ACTIONS)[number];

export interface ResourceChange {
  readonly action: Action;
  /** The last part of the resource's type token, such as Deployment or SparkHistoryServer. */
  readonly kind: string;
  readonly name: string;
  /** The resource's namespace and name at the last `up`, if either changes. */
  readonly movedFrom?: string;
  /** `before` holds the resource's inputs at the last `up`, and `after` the proposed inputs. Neither is masked. */
  readonly before?: Tree;
  readonly after?: Tree;
  /** Whether Pulumi leaves the object in the cluster when it deletes the resource. */
  readonly isKept: boolean;
  /** The changes that come from the stack's config and code. */
  readonly proposed: readonly FieldChange[];
  /** The changes made in the cluster since the last `up`. */
  readonly drift: readonly FieldChange[];
  readonly wasDeleted: boolean;
  /** The inputs that Pulumi reports as changed but that show no difference, because they are secret. */
  readonly hidden: readonly string[];
}

/**
 * Returns the changes in a preview. Pulumi compares the refreshed state with the program, so each is compared with the
 * stored state here, to tell drift from proposed changes.
 */
export function changesOf({ stored, steps }: Preview): ResourceChange[] {
  const byUrn = new Map(stored.map((state) => [state.urn, asDeclared(state)]));
  const changes = withSettingsPaired(steps)
    .filter(
      ({ op, newState, oldState }) =>
        (ACTIONS as readonly string[]).includes(op) && isWorthShowing((newState ?? oldState)!),
    )
    .map((step) => changeOf(step, byUrn.get(step.urn)));
  return withNewRights(withGuardsUnfolded(withoutImpliedRollouts(changes)), stored);
}

/** Shows the rights of a new role, except those that a role of its name already has in another namespace. */
function withNewRights(changes: readonly ResourceChange[], stored: readonly ResourceState[]): ResourceChange[] {
  const roles = stored.filter(({ type }) => type.endsWith(":Role"));
  const byName = new Map(roles.map((role) => [valueAt(role.inputs, "metadata", "name"), role]));
  return changes.map((change) => {
    const { kind, before, after } = change;
    if (before || !/^(Cluster)?Role$/.test(kind)) return change;
    const known = kind === "Role" && inputsOf(byName.get(valueAt(after, "metadata", "name")))?.rules;
    const proposed = diffFields(known || {}, after!.rules ?? {}, ["rules"]).filter((right) => right.after);
    return { ...change, proposed };
  });
}

/** A Rollout only waits for its Deployment, so it is shown only if the Deployment is not, as after a failed wait. */
function withoutImpliedRollouts(changes: readonly ResourceChange[]): ResourceChange[] {
  const deployments = new Set(changes.filter(({ kind }) => kind === "Deployment").map(({ name }) => name));
  return changes.filter(({ kind, name }) => kind !== "Rollout" || !deployments.has(name));
}

/** `pulumi refresh` stores the live objects as a DriftGuard's inputs, whereas its outputs keep the declared ones. */
function asDeclared(state: ResourceState): ResourceState {
  const { type, inputs, outputs } = state;
  return type.endsWith(`:${GUARD}`) ? { ...state, inputs: { ...inputs, objects: outputs?.objects } } : state;
}

/**
 * Reports what a DriftGuard found as drift of the objects themselves. The guard's own update is left out, because its
 * proposed changes repeat those of the objects.
 */
function withGuardsUnfolded(changes: readonly ResourceChange[]): ResourceChange[] {
  const isUnfolded = ({ kind, action, proposed, hidden }: ResourceChange): boolean =>
    kind === GUARD && action === "update" && hidden.length === 0 && proposed.every(({ path }) => path[0] === "objects");
  const result = changes.filter((change) => !isUnfolded(change));
  for (const guard of changes.filter(isUnfolded)) {
    for (const [id, found] of Map.groupBy(guard.drift, ({ path }) => path[1]!)) {
      const before = valueAt(guard.before, "objects", id) as Tree;
      const kind = before.kind as string;
      const name = nameOf(before)!;
      const index = result.findIndex((change) => change.kind === kind && change.name === name);
      const own = result[index] ?? { ...guard, kind, name, before, after: before, proposed: [], drift: [] };
      const drift = found.map((change) => ({ ...change, path: change.path.slice(2) }));
      // The Kubernetes provider also notices an edit to a field that the program declares.
      const unseen = own.drift.filter(({ path }) => !drift.some((each) => isDeepStrictEqual(each.path, path)));
      result[index < 0 ? result.length : index] = { ...own, drift: [...unseen, ...drift] };
    }
  }
  return result;
}

/**
 * Merges the deletion of the old settings ConfigMap and the creation of the new one into a replacement. Each operator
 * version has its own ConfigMap, so a setting that changes in an upgrade would otherwise show no diff.
 */
function withSettingsPaired(steps: readonly Step[]): readonly Step[] {
  const holdsSettings = (state?: ResourceState): boolean => valueAt(state?.inputs, "data", SETTINGS_KEY) !== undefined;
  const removals = steps.filter(({ op, oldState }) => op === "delete" && holdsSettings(oldState));
  const [removal] = removals;
  const creation = steps.find(({ op, newState }) => op === "create" && holdsSettings(newState));
  // With several installs in one program, it is not clear which deletion and creation belong together.
  if (!removal || !creation || removals.length > 1) return steps;
  const replacement = { ...removal, op: "replace", newState: creation.newState };
  return steps.filter((step) => step !== removal).map((step) => (step === creation ? replacement : step));
}

function isWorthShowing({ custom, urn }: ResourceState): boolean {
  return custom === true && !/pulumi:providers:[^:]+::default/.test(urn);
}

function changeOf(step: Step, stored: ResourceState | undefined): ResourceChange {
  const { op, oldState, newState } = step;
  const [before, live, after] = [stored, oldState, op === "delete" ? undefined : newState].map(inputsOf);
  const [proposed, drift] = [after, live].map((other) =>
    before && other ? diffFields(maskCredentials(before), maskCredentials(other)) : [],
  ) as [FieldChange[], FieldChange[]];
  const shown = new Set([...proposed, ...drift].map(({ path }) => path[0]));
  const kind = (newState ?? oldState)!.type.split(":").at(-1)!;
  return {
    action: op as Action,
    kind,
    name: nameOf(after ?? before) ?? step.urn.split("::").at(-1)!,
    movedFrom: formerName(before, after),
    before,
    after,
    isKept: isKept(kind, oldState, before),
    proposed,
    drift,
    wasDeleted: op === "create" && before !== undefined,
    hidden: (step.diffReasons ?? []).filter((key) => !shown.has(key)),
  };
}

/** A job namespace is kept by its provider, not by Pulumi's option. */
function isKept(kind: string, state: ResourceState | undefined, inputs: Tree | undefined): boolean {
  return state?.retainOnDelete === true || (kind === "Namespace" && inputs?.keep === true);
}

function inputsOf(state: ResourceState | undefined): Tree | undefined {
  if (!state) return undefined;
  const inputs = normaliseInputs(state.inputs ?? {}) as Tree;
  if (state.type.startsWith("kubernetes:")) return inputs;
  // These inputs are always secret, but a failed `up` of an earlier version may have stored them unencrypted.
  const hide = (tree: Tree, key: string): Tree => (tree[key] ? { ...tree, [key]: SECRET } : tree);
  const { cluster } = inputs;
  return { ...hide(inputs, "secrets"), ...(isTree(cluster) && { cluster: hide(cluster, "kubeconfig") }) };
}

function formerName(before: Tree | undefined, after: Tree | undefined): string | undefined {
  const [from, to] = [before, after].map(nameOf);
  return to && from !== to ? from : undefined;
}

function nameOf(inputs: Tree | undefined): string | undefined {
  const { name, namespace } = (valueAt(inputs, "metadata") ?? inputs ?? {}) as Tree;
  if (typeof name !== "string") return undefined;
  return typeof namespace === "string" ? `${namespace}/${name}` : name;
}
