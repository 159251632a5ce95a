import { SETTINGS_KEY } from "../../components/manifests/operator";
import type { Tree } from "../../operator/api/tree";
import { diffFields, dig, readable, type FieldChange } from "./field-diff";
import type { Preview, ResourceState, Step } from "./pulumi-cli";

const ACTIONS = ["create", "update", "replace", "delete"] as const;
export type Action = (typeof ACTIONS)[number];

export interface ResourceChange {
  readonly action: Action;
  /** The last part of its type: Deployment, SparkHistoryServer. */
  readonly kind: string;
  readonly name: string;
  /** Its inputs at the last `up`, and as proposed. */
  readonly before?: Tree;
  readonly after?: Tree;
  /** Destroy leaves it in the cluster. */
  readonly isKept: boolean;
  /** What the stack's files change. */
  readonly proposed: readonly FieldChange[];
  /** What was changed in the cluster since the last `up`. */
  readonly drift: readonly FieldChange[];
  readonly wasDeleted: boolean;
  /** Inputs that Pulumi says differ, although no difference shows: secrets. */
  readonly hidden: readonly string[];
}

/** Pulumi compares the refreshed state with the program. The stored state, between the two, tells drift from change. */
export function changesOf({ stored, steps }: Preview): ResourceChange[] {
  const byUrn = new Map(stored.map((state) => [state.urn, state]));
  return withSettingsPaired(steps)
    .filter(
      ({ op, newState, oldState }) =>
        (ACTIONS as readonly string[]).includes(op) && isWorthShowing((newState ?? oldState)!),
    )
    .map((step) => changeOf(step, byUrn.get(step.urn)));
}

/** Each version of the operator has its own settings. Shown as one replacement, a changed setting stays in sight. */
function withSettingsPaired(steps: readonly Step[]): readonly Step[] {
  const holdsSettings = (state?: ResourceState): boolean => dig(state?.inputs, "data", SETTINGS_KEY) !== undefined;
  const removals = steps.filter(({ op, oldState }) => op === "delete" && holdsSettings(oldState));
  const [removal] = removals;
  const creation = steps.find(({ op, newState }) => op === "create" && holdsSettings(newState));
  // With several installs in one program, it is not clear which belong together.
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
  return state && (readable(state.inputs ?? {}) as Tree);
}

function nameOf(inputs: Tree | undefined, urn: string): string {
  const { name, namespace } = (dig(inputs, "metadata") ?? inputs ?? {}) as Tree;
  if (typeof name !== "string") return urn.split("::").at(-1)!;
  return typeof namespace === "string" ? `${namespace}/${name}` : name;
}
