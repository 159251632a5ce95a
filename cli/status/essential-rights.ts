// The rights that every release has granted. `status` checks no others, because it may be newer than the install.
import type { V1PolicyRule } from "@kubernetes/client-node";
import { prefixedKind, type Prefixed } from "../../operator/api/group-prefix";
import { ADMITTED_KINDS } from "../../operator/api/install/served-kinds";
import { CONFIG_MAP, DEPLOYMENT, EVENT, INGRESS, POD, SERVICE } from "../../operator/api/kinds";
import { SPARK_APPLICATION } from "../../operator/api/spark-application/kind";
import { allow, allowSubresource } from "../../operator/core/rbac";

const WATCH = ["list", "watch"];
const MANAGE = ["get", "list", "create", "delete"];

export function essentialRules(install: Prefixed): Record<"operator" | "spark" | "portal", V1PolicyRule[]> {
  const kinds = ADMITTED_KINDS.map((kind) => prefixedKind(kind, install));
  return {
    operator: [
      ...kinds.flatMap((kind) => [allow(kind, ["get", ...WATCH]), allowSubresource(kind, "status", ["update"])]),
      ...[POD, SERVICE, INGRESS, DEPLOYMENT].map((kind) => allow(kind, [...MANAGE, "watch"])),
      allow(CONFIG_MAP, MANAGE),
      allow(EVENT, ["create"]),
    ],
    spark: [allow(POD, [...MANAGE, "watch"]), allow(CONFIG_MAP, MANAGE)],
    portal: [allow(prefixedKind(SPARK_APPLICATION, install), WATCH)],
  };
}

/** Returns the needed rights that no rule grants, such as `create, delete pods`. Each needed rule has one resource. */
export function missingRights(granted: readonly V1PolicyRule[], needed: readonly V1PolicyRule[]): string[] {
  const has = (values: string[] | undefined, value: string): boolean =>
    values !== undefined && (values.includes(value) || values.includes("*"));
  return needed.flatMap(({ apiGroups, resources, resourceNames, verbs }) => {
    const rules = granted.filter(
      (rule) =>
        has(rule.apiGroups, apiGroups![0]!) &&
        has(rule.resources, resources![0]!) &&
        (!rule.resourceNames?.length || rule.resourceNames.includes(resourceNames?.[0] ?? "")),
    );
    const missing = verbs.filter((verb) => !rules.some((rule) => has(rule.verbs, verb)));
    return missing.length > 0 ? `${missing.join(", ")} ${resources![0]}` : [];
  });
}
