import type { V1PolicyRule } from "@kubernetes/client-node";
import type * as k8s from "@pulumi/kubernetes";
import { clusterScopedName, installName, type OperatorSettings } from "../../operator/api/install/settings";
import { jobNamespaceRules, leaseRules, optionalRules, selectorRules, selfCheckRules } from "../../operator/core/rbac";
import type { AccountArgs, InstallObject } from "./metadata";

const RBAC = "rbac.authorization.k8s.io";

export interface Grant<Rules = V1PolicyRule[]> {
  readonly name: string;
  /** The namespace of the Role. Without one, the grant is a ClusterRole. */
  readonly namespace?: string;
  readonly rules: Rules;
  readonly subjects: k8s.types.input.rbac.v1.Subject[];
}

/** Builds a role and its binding, which share one name. */
export function buildGrant({
  rules,
  subjects,
  ...metadata
}: Grant<unknown>): [role: InstallObject, binding: InstallObject] {
  const apiVersion = `${RBAC}/v1`;
  const kind = metadata.namespace ? "Role" : "ClusterRole";
  const roleRef = { apiGroup: RBAC, kind, name: metadata.name };
  return [
    { apiVersion, kind, metadata, rules },
    { apiVersion, kind: `${kind}Binding`, metadata, roleRef, subjects },
  ];
}

export function buildAccount({ name, annotations }: AccountArgs, namespace: string): InstallObject {
  return { apiVersion: "v1", kind: "ServiceAccount", metadata: { name, namespace, annotations } };
}

/**
 * Returns the operator's permissions, keyed by the suffix of their Pulumi logical names. A ClusterRole is needed only
 * if a selector chooses the job namespaces.
 */
export function operatorGrants(settings: OperatorSettings, account: string): Record<string, Grant> {
  const { namespace, jobNamespaces } = settings;
  const name = installName(settings);
  const subjects = [{ kind: "ServiceAccount", name: account, namespace }];
  const optional = optionalRules(settings).map(({ rule }) => rule);
  const lease = {
    name: `${name}-lease`,
    namespace,
    subjects,
    rules: [...leaseRules(settings), ...selfCheckRules(settings)],
  };
  if (jobNamespaces.selector)
    return {
      lease,
      cluster: { name: clusterScopedName(settings), subjects, rules: [...selectorRules(settings), ...optional] },
    };
  const rules = [...jobNamespaceRules(settings), ...optional];
  const perNamespace = jobNamespaces.names.map(
    (each) => [`jobs-${each}`, { name, namespace: each, subjects, rules }] as const,
  );
  return { lease, ...Object.fromEntries(perNamespace) };
}
