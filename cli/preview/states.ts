import { SETTINGS_KEY } from "../../components/manifests/operator";
import type { OperatorSettings } from "../../operator/api/install/settings";
import { isTree } from "../../operator/api/tree";
import { normaliseInputs, valueAt } from "./field-diff";
import type { Preview, ResourceState } from "./pulumi-cli";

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
