import { SETTINGS_KEY } from "../../components/manifests/operator";
import type { Tree } from "../../operator/api/tree";
import { diffFields, valueAt, normaliseInputs, type FieldChange } from "./field-diff";
import type { Preview, ResourceState, Step } from "./pulumi-cli";

const ACTIONS = ["create", "update", "replace", "delete"] as const;
export type Action = (typeof ACTIONS)[number];

export interface ResourceChange {
  readonly action: Action;
  /** The last part of the resource's type token, such as Deployment or SparkHistoryServer. */
  readonly kind: string;
  readonly name: string;
  /** `before` holds the resource's inputs at the last `up`, and `after` the proposed inputs. */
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
  const byUrn = new Map(stored.map((state) => [state.urn, state]));
  return withSettingsPaired(steps)
    .filter(
      ({ op, newState, oldState }) =>
        (ACTIONS as readonly string[]).includes(op) && isWorthShowing((newState ?? oldState)!),
    )
    .map((step) => changeOf(step, byUrn.get(step.urn)));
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
  const [proposed, drift] = [after, live].map((other) => (before && other ? diffFields(before, other) : [])) as [
    FieldChange[],
    FieldChange[],
  ];
  const shown = new Set([...proposed, ...drift].map(({ path }) => path[0]));
  return {
    action: op as Action,
    kind: (newState ?? oldState)!.type.split(":").at(-1)!,
    name: nameOf(after ?? before, step.urn),
    before,
    after,
    isKept: oldState?.retainOnDelete === true,
    proposed,
    drift,
    wasDeleted: op === "create" && before !== undefined,
    hidden: (step.diffReasons ?? []).filter((key) => !shown.has(key)),
  };
}

function inputsOf(state: ResourceState | undefined): Tree | undefined {
  return state && (normaliseInputs(state.inputs ?? {}) as Tree);
}

function nameOf(inputs: Tree | undefined, urn: string): string {
  const { name, namespace } = (valueAt(inputs, "metadata") ?? inputs ?? {}) as Tree;
  if (typeof name !== "string") return urn.split("::").at(-1)!;
  return typeof namespace === "string" ? `${namespace}/${name}` : name;
}
