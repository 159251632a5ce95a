/** Anything that belongs to one install. Installs with different group prefixes can share a cluster independently. */
export interface Prefixed {
  readonly groupPrefix: string | undefined;
}

const OUR_GROUPS = ["sparkoperator.k8s.io", "spark.zncdata.dev", "zncdata.dev", "pulumi-spark-operator.dev"];

/** Returns the install's version of an API group, or of the domain of a label key. */
export function prefixedDomain(domain: string, { groupPrefix }: Prefixed): string {
  return groupPrefix ? `${groupPrefix}.${domain}` : domain;
}

export function prefixedName(name: string, { groupPrefix }: Prefixed): string {
  return groupPrefix ? `${groupPrefix}-${name}` : name;
}

/** Returns one of our kinds with the install's prefix on its API group. Any other kind is returned unchanged. */
export function prefixedKind<Given extends { readonly apiVersion: string }>(kind: Given, install: Prefixed): Given {
  if (!install.groupPrefix || !OUR_GROUPS.includes(kind.apiVersion.split("/")[0]!)) return kind;
  return { ...kind, apiVersion: prefixedDomain(kind.apiVersion, install) };
}
