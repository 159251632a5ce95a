import { clusterScopedName, type OperatorSettings } from "../../api/install/settings";

/** Returns the name of the ClusterRole with `secretRules`, and of a confined operator's bindings to it. */
export function secretsRoleName(settings: OperatorSettings): string {
  return `${clusterScopedName(settings)}-secrets`;
}

/** Returns the name of the ClusterRole that a confined operator grants the portal, and of its bindings. */
export function portalRequestRoleName(settings: OperatorSettings): string {
  return `${clusterScopedName(settings)}-portal-requests`;
}

/** Returns the names of the ClusterRoles that a confined operator binds in each job namespace. */
export function confinedRoleNames(settings: OperatorSettings): string[] {
  return [secretsRoleName(settings), ...(settings.ui.portal ? [portalRequestRoleName(settings)] : [])];
}
