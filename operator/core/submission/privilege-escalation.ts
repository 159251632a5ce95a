// Since 4.3, Spark sets allowPrivilegeEscalation on its containers from a property, whatever the template says.
import type { V1Container, V1SecurityContext } from "@kubernetes/client-node";
import type { Role } from "../../api/spark-application/role";
import type { Context } from "./context";
import { needsPrivilegeEscalation, sparkIsAtLeast } from "../pods";

const SETTING = "securityContext.allowPrivilegeEscalation";

/**
 * Returns the security context that Spark gives a role's container. If the role's own context asks for another value
 * than Spark's, the property is set to match, or the API server would reject a privileged container.
 */
export function sparkSecurityContext(
  context: Context,
  role: Role,
  { securityContext: inTemplate }: V1Container,
): V1SecurityContext | undefined {
  const { spec } = context.application;
  const isSetBySpark = sparkIsAtLeast(spec, 4, 3);
  // An image of unknown version may hold 4.3, and older versions ignore the property.
  if (!isSetBySpark && spec.sparkVersion) return inTemplate;
  const allowPrivilegeEscalation = resolveProperty(context, role, inTemplate);
  return isSetBySpark ? { ...inTemplate, allowPrivilegeEscalation } : inTemplate;
}

function resolveProperty(
  { application: { spec }, conf }: Context,
  role: Role,
  inTemplate?: V1SecurityContext,
): boolean {
  const key = `spark.kubernetes.${role}.${SETTING}`;
  const inConf = conf.flag(key) ?? conf.flag(`spark.kubernetes.${SETTING}`);
  const inField = choiceOf(spec[role].securityContext);
  const isAllowed = inField ?? inConf ?? choiceOf(inTemplate) ?? false;
  if (isAllowed !== (inConf ?? false)) {
    conf.override(key, isAllowed, `spec.${role}.${inField === undefined ? "template" : "securityContext"}`);
  }
  return isAllowed;
}

function choiceOf(context: V1SecurityContext | undefined): boolean | undefined {
  return context?.allowPrivilegeEscalation ?? (needsPrivilegeEscalation(context) || undefined);
}
