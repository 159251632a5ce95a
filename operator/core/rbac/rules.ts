import type { V1PolicyRule } from "@kubernetes/client-node";
import { groupOf, type Kind } from "../../api/kinds";

export function allow(kind: Kind, verbs: string[], resourceNames?: string[]): V1PolicyRule {
  return { apiGroups: [groupOf(kind)], resources: [kind.plural], verbs, resourceNames };
}

export function allowSubresource(kind: Kind, subresource: string, verbs: string[]): V1PolicyRule {
  return { ...allow(kind, verbs), resources: [`${kind.plural}/${subresource}`] };
}

/** A rule that some part of the operator needs. */
export interface Right extends V1PolicyRule {
  /** The config key that makes the rule needless when it is false. */
  readonly key?: string;
}

/** Joins the rights to each resource into one. It keeps a key only if that key turns all of them off. */
export function mergeRights(rights: readonly Right[]): Right[] {
  const byTarget = Map.groupBy(rights, (each) => JSON.stringify([each.apiGroups, each.resources, each.resourceNames]));
  return [...byTarget.values()].map((same) => {
    const first = same[0]!;
    return {
      ...first,
      verbs: [...new Set(same.flatMap(({ verbs }) => verbs))],
      key: same.every(({ key }) => key === first.key) ? first.key : undefined,
    };
  });
}
