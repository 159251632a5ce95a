import { SETTINGS_KEY } from "../../../components/manifests/operator";
import type { OperatorSettings } from "../../../operator/api/install/settings";
import { isTree, type Tree } from "../../../operator/api/tree";
import { normaliseInputs, valueAt } from "./field-diff";
import type { Preview, ResourceState } from "./pulumi-cli";

const ENTRY_TYPE = /^kubernetes:(?:([-\w]+)\.)?sparkoperator\.k8s\.io\/\w+:(Scheduled)?SparkApplication$/;

/** One operator's settings at the last `up`, in the format of the version that wrote them, and after the next. */
export interface SettingsChange {
  readonly before: OperatorSettings;
  readonly after: OperatorSettings;
}

/** An application or a schedule that the stack has now and keeps. */
export interface Entry {
  readonly groupPrefix: string | undefined;
  readonly namespace: string;
  readonly name: string;
  readonly isSchedule: boolean;
  readonly before: ResourceState;
  readonly after: ResourceState;
}

/**
 * Returns the resources that the stack would have after the `up`. For an unchanged resource it returns the stored
 * object itself, so callers can compare by identity.
 */
export function statesAfter({ stored, steps }: Preview): ResourceState[] {
  const changed = steps.filter(({ op }) => ["create", "update", "replace", "delete"].includes(op));
  const urns = new Set(changed.map(({ urn }) => urn));
  return [
    ...stored.filter(({ urn }) => !urns.has(urn)),
    ...changed.flatMap(({ op, newState }) => (op === "delete" ? [] : (newState ?? []))),
  ];
}

/** Returns the operator's settings, if the resource is the ConfigMap that holds them. */
export function settingsIn({ inputs }: ResourceState): OperatorSettings[] {
  const settings = normaliseInputs(valueAt(inputs, "data", SETTINGS_KEY), SETTINGS_KEY);
  return isTree(settings) && isTree(settings.jobNamespaces) ? [settings as object as OperatorSettings] : [];
}

/**
 * Pairs the stored settings with those that take their place, whichever ConfigMaps hold them. Each version of the
 * operator has a ConfigMap of its own, and after a failed upgrade the state has two.
 */
export function keptSettings(preview: Preview): SettingsChange[] {
  const stored = preview.stored.flatMap(settingsIn);
  const next = statesAfter(preview).flatMap(settingsIn);
  const isOnlyInstall = new Set(stored.map(({ groupPrefix, namespace }) => `${groupPrefix}/${namespace}`)).size === 1;
  return stored.flatMap((before) => {
    const after =
      isOnlyInstall && next.length === 1
        ? next[0]
        : next.find(
            ({ groupPrefix, namespace }) => groupPrefix === before.groupPrefix && namespace === before.namespace,
          );
    return after ? { before, after } : [];
  });
}

/** Returns the spec of an application, or of a schedule's runs. */
export function applicationSpecIn(inputs: Tree | undefined): unknown {
  return valueAt(inputs, "spec", "template") ?? inputs?.spec;
}

export function keptEntries(preview: Preview): Entry[] {
  const byUrn = new Map(statesAfter(preview).map((state) => [state.urn, state]));
  return preview.stored.flatMap((before) => {
    const [isEntry, groupPrefix, scheduled] = ENTRY_TYPE.exec(before.type) ?? [];
    const after = byUrn.get(before.urn);
    if (!isEntry || !after) return [];
    const { namespace, name } = before.inputs!.metadata as { namespace: string; name: string };
    return { groupPrefix, namespace, name, isSchedule: Boolean(scheduled), before, after };
  });
}
