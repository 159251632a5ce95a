import type { Kind } from "./kinds";

/** Whatever belongs to one install. Installs with different prefixes share a cluster without seeing each other. */
export interface Prefixed {
  readonly groupPrefix: string | undefined;
}

const OUR_GROUPS = ["sparkoperator.k8s.io", "spark.zncdata.dev", "zncdata.dev"];

/** The install's own API group, or domain of label keys. */
export function prefixedDomain(domain: string, { groupPrefix }: Prefixed): string {
  return groupPrefix ? `${groupPrefix}.${domain}` : domain;
}

export function prefixedName(name: string, { groupPrefix }: Prefixed): string {
  return groupPrefix ? `${groupPrefix}-${name}` : name;
}

/** One of our kinds as the install serves it. Any other kind stays as it is. */
export function prefixedKind<Given extends Kind>(kind: Given, install: Prefixed): Given {
  if (!install.groupPrefix || !OUR_GROUPS.includes(kind.apiVersion.split("/")[0]!)) return kind;
  return { ...kind, apiVersion: prefixedDomain(kind.apiVersion, install) };
}
