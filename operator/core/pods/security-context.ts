import type { V1PodSecurityContext, V1SecurityContext } from "@kubernetes/client-node";
import type { PodDefaults } from "../../api/install/pod-defaults";

/** The UID and GID of the `spark` user in Apache's images. */
export const SPARK_ID = 185;

/** What the restricted Pod Security Standard requires of each container. */
export const UNPRIVILEGED = { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } };

/** Returns what the restricted Pod Security Standard requires of a pod. It runs as `user`, unless IDs are assigned. */
export function restrictedPod(user: number, common: PodDefaults | undefined): V1PodSecurityContext {
  return {
    runAsNonRoot: true,
    ...(!common?.assignedUserIds && { runAsUser: user }),
    seccompProfile: { type: "RuntimeDefault" },
  };
}

const POD_ONLY = new Set([
  "fsGroup",
  "fsGroupChangePolicy",
  "seLinuxChangePolicy",
  "supplementalGroups",
  "supplementalGroupsPolicy",
  "sysctls",
]);

const CONTAINER_ONLY = new Set([
  "allowPrivilegeEscalation",
  "capabilities",
  "privileged",
  "procMount",
  "readOnlyRootFilesystem",
]);

function pick(context: object | undefined, keep: (field: string) => boolean): object {
  return Object.fromEntries(Object.entries(context ?? {}).filter(([field]) => keep(field)));
}

/** Separates the pod-level fields that older manifests put in a role's `securityContext` from the container's. */
export function splitSecurityContext(context?: object): { pod: V1PodSecurityContext; container: V1SecurityContext } {
  return {
    pod: pick(context, (field) => POD_ONLY.has(field)),
    container: pick(context, (field) => !POD_ONLY.has(field)),
  };
}

/** Returns the fields in a pod's security context that are valid only on a container. */
export function containerOnlyFields(context: object | undefined): string[] {
  return Object.keys(context ?? {}).filter((field) => CONTAINER_ONLY.has(field));
}

export function withoutContainerFields(context: object): V1PodSecurityContext {
  return pick(context, (field) => !CONTAINER_ONLY.has(field));
}

/** Kubernetes rejects such a container if its allowPrivilegeEscalation is false. */
export function needsPrivilegeEscalation(context: V1SecurityContext | undefined): boolean {
  const added = context?.capabilities?.add;
  return context?.privileged === true || (Array.isArray(added) && added.includes("CAP_SYS_ADMIN"));
}
