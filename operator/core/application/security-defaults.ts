// The stack's default security contexts. A role's `securityContext` and `podSecurityContext` replace those of its
// template, so the defaults are merged under whichever of the two will take effect.
import type { V1Container, V1PodSecurityContext, V1PodSpec, V1SecurityContext } from "@kubernetes/client-node";
import type { Defaults } from "../../api/install/application-defaults";
import type { PodDefaults } from "../../api/install/pod-defaults";
import type { Role, RoleSpec } from "../../api/spark-application/role";
import { mergeTrees } from "../../api/tree";
import { findSparkContainer, needsPrivilegeEscalation, overlay, restrictedPod, SPARK_ID, UNPRIVILEGED } from "../pods";

export interface SecurityDefaults {
  readonly defaults: Defaults;
  readonly common?: PodDefaults;
}

export function withSecurityDefaults<Spec extends RoleSpec>(own: Spec, role: Role, stack: SecurityDefaults): Spec {
  const { restricted, [role]: { securityContext: standard } = {} } = stack.defaults;
  if (!restricted && !standard) return own;
  const inTemplate = findSparkContainer(own.template?.spec?.containers ?? [], role)?.securityContext;
  const securityContext = mergeTrees(standard, own.securityContext ?? inTemplate) as V1SecurityContext | undefined;
  return restricted ? restrict({ ...own, securityContext }, stack) : { ...own, securityContext };
}

function restrict<Spec extends RoleSpec>(own: Spec, { common }: SecurityDefaults): Spec {
  const { template, podSecurityContext, securityContext } = own;
  const forPod = (context: V1PodSecurityContext | undefined): V1PodSecurityContext => {
    const isRoot = (securityContext?.runAsUser ?? context?.runAsUser) === 0;
    // Apache's images name their user, and the kubelet needs a number to verify runAsNonRoot.
    return mergeTrees({ ...restrictedPod(SPARK_ID, common), runAsNonRoot: !isRoot }, context) as V1PodSecurityContext;
  };
  const inTemplate: Partial<V1PodSpec> = template?.spec ?? {};
  const spec = overlay(inTemplate, {
    securityContext: forPod(inTemplate.securityContext),
    containers: inTemplate.containers?.map(unprivileged),
    initContainers: inTemplate.initContainers?.map(unprivileged),
  });
  return {
    ...unprivileged(own),
    podSecurityContext: podSecurityContext && forPod(podSecurityContext),
    sidecars: own.sidecars?.map(unprivileged),
    initContainers: own.initContainers?.map(unprivileged),
    template: { ...template, spec },
  };
}

/** The API server rejects a privileged container that may not escalate, so such a container is left as it is. */
function unprivileged<Container extends Pick<V1Container, "securityContext">>(container: Container): Container {
  const { securityContext } = container;
  if (needsPrivilegeEscalation(securityContext)) return container;
  return { ...container, securityContext: mergeTrees(UNPRIVILEGED, securityContext) };
}
