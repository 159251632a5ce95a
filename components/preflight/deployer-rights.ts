// RBAC lets an identity grant only the rights that it holds. What the stack does unasked must not stop an identity with
// few rights from deploying it, or at least must say which key turns it off.
import type { V1PolicyRule, V1ResourceAttributes } from "@kubernetes/client-node";
import * as pulumi from "@pulumi/pulumi";
import { isDeepStrictEqual } from "node:util";
import { prefixedKind } from "../../operator/api/group-prefix";
import type { OperatorSettings } from "../../operator/api/install/settings";
import { ADMISSION_POLICY, CLUSTER_ROLE, ROLE } from "../../operator/api/kinds";
import { SPARK_RUN } from "../../operator/api/spark-run/kind";
import { allow, optionalRules } from "../../operator/core/rbac/operator-rules";
import type { KubeClient } from "../../operator/kube/client";
import { WARNING_PREFIX } from "../config/parse-stack-config";
import type { PlatformConfig } from "../config/platform-schema";
import type { Grant } from "../manifests/rbac";

const MAX_NAMES_SHOWN = 5;

async function isAllowed(client: KubeClient, resourceAttributes: V1ResourceAttributes): Promise<boolean> {
  const body = { apiVersion: "authorization.k8s.io/v1", kind: "SelfSubjectAccessReview", spec: { resourceAttributes } };
  const path = `/apis/${body.apiVersion}/selfsubjectaccessreviews`;
  return (await client.call<{ status: { allowed: boolean } }>({ method: "POST", path, body })).status.allowed;
}

async function holds(
  client: KubeClient,
  { apiGroups, resources, verbs }: V1PolicyRule,
  namespace?: string,
): Promise<boolean> {
  const target = { group: apiGroups![0], resource: resources![0], namespace };
  return (await Promise.all(verbs.map((verb) => isAllowed(client, { ...target, verb })))).every(Boolean);
}

/** An identity that may not write roles at all only previews, and must see what the deploying identity would do. */
async function cannotGrant(client: KubeClient, rule: V1PolicyRule, namespace?: string): Promise<boolean> {
  const may = (verb: string): Promise<boolean> =>
    holds(client, allow(namespace ? ROLE : CLUSTER_ROLE, [verb]), namespace);
  return (await may("patch")) && !(await may("escalate")) && !(await holds(client, rule, namespace));
}

function describe({ verbs, resources }: V1PolicyRule, namespaces: readonly (string | undefined)[] = []): string {
  const names = namespaces.filter(Boolean);
  const shown = [...names.slice(0, MAX_NAMES_SHOWN), ...(names.length > MAX_NAMES_SHOWN ? ["…"] : [])].join(", ");
  return `${WARNING_PREFIX}this identity may not ${verbs.join(", ")} ${resources![0]}${shown && ` in ${shown}`}`;
}

/** Returns the operator's grants without the optional rules that this identity cannot grant, and warns of those. */
export async function withGrantableRules(
  client: KubeClient,
  grants: Record<string, Grant>,
  settings: OperatorSettings,
): Promise<Record<string, Grant>> {
  if (await holds(client, allow(settings.jobNamespaces.selector ? CLUSTER_ROLE : ROLE, ["escalate"]))) return grants;
  const grantable = { ...grants };
  for (const { rule, loss } of optionalRules(settings)) {
    const checks = Object.entries(grantable).map(async ([id, grant]) => {
      const rules = grant.rules.filter((each) => !isDeepStrictEqual(each, rule));
      if (rules.length === grant.rules.length || !(await cannotGrant(client, rule, grant.namespace))) return [];
      grantable[id] = { ...grant, rules };
      return [grant.namespace];
    });
    const namespaces = (await Promise.all(checks)).flat();
    if (loss && namespaces.length > 0) await pulumi.log.warn(`${describe(rule, namespaces)}, so ${loss}`);
  }
  return grantable;
}

/** Warns if this identity lacks a cluster-level right that a default needs. Pulumi's own error would name no key. */
export async function warnAboutClusterRights(
  client: KubeClient,
  config: PlatformConfig,
  settings: OperatorSettings,
): Promise<void> {
  const [namespace] = settings.jobNamespaces.selector ? [] : settings.jobNamespaces.names;
  if (!(await holds(client, allow(ROLE, ["patch"]), settings.namespace))) return;
  const [roles, policies] = [allow(CLUSTER_ROLE, ["create"]), allow(ADMISSION_POLICY, ["create"])];
  const records = allow(prefixedKind(SPARK_RUN, settings), ["create"]);
  const warn = (rule: V1PolicyRule, key: string): Promise<void> =>
    pulumi.log.warn(`${describe(rule)}, which ${key} needs: grant it that, or set ${key} to false`);
  if (config.userRoles?.aggregate && !(await holds(client, roles))) await warn(roles, "userRoles.aggregate");
  if (settings.confinedAccount && !(await holds(client, policies))) await warn(policies, "operator.confine");
  if (settings.runRecords && (await cannotGrant(client, records, namespace))) await warn(records, "runRecords");
}
