// A key with no value usually counts as absent. A feature's key is the exception: whoever writes `fastStart:` means to
// turn it on.
import { z } from "zod";
import { SWITCH } from "../../operator/api/fields";
import { refuse } from "../../operator/api/invalid-input";
import { parseFlag } from "../../operator/api/spark-properties";
import { isTree, ownValue } from "../../operator/api/tree";
import { stackConfigSchema } from "./schema";

type Node = z.core.JSONSchema.BaseSchema;

function childOf(node: Node, key: string): Node | undefined {
  const map = node.anyOf?.find(({ type }) => type === "object") ?? node;
  // A spec is a Kubernetes manifest, in which null always means that a field is not set.
  return key === "spec" ? undefined : ((ownValue(map.properties, key) ?? map.additionalProperties) as Node | undefined);
}

function expandSwitch(value: unknown, node: Node, key: string): unknown {
  const isOn = typeof value === "string" ? parseFlag(value) : value;
  if (typeof isOn !== "boolean") refuse(key, value, "is not a switch: write true, false or a map");
  return isOn && node[SWITCH];
}

function expand(value: unknown, node: Node | undefined, path: readonly string[]): unknown {
  if (!node) return value;
  if (isTree(value)) {
    const entries = Object.entries(value).map(([key, child]) => [
      key,
      expand(child, childOf(node, key), [...path, key]),
    ]);
    return Object.fromEntries(entries);
  }
  if (value === null && node.type === "boolean") refuse(path.join("."), undefined, "has no value: write true or false");
  if (!node[SWITCH]) return value;
  return value === null ? {} : expandSwitch(value, node, path.join("."));
}

/**
 * Turns each feature that is written as a bare key or as `true` into a map, which keeps the settings that a
 * `defaults` file has for it when the two are merged. Throws InvalidInput for a flag that has no value.
 */
export function withSwitchesExpanded(...layers: unknown[]): unknown[] {
  const root = z.toJSONSchema(stackConfigSchema);
  return layers.map((layer) => expand(layer, root, []));
}
