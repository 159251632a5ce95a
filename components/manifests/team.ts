// What a team's namespace has besides its accounts and roles: a quota, and a Pod Security level.
import type { V1ResourceQuotaSpec } from "@kubernetes/client-node";
import type { Prefixed } from "../../operator/api/group-prefix";
import { installName } from "../../operator/api/install/settings";
import { LIMIT_RANGE, objectOf, RESOURCE_QUOTA, type KubeObject, type ObjectMeta } from "../../operator/api/kinds";
import { parseMebibytes } from "../../operator/api/memory";
import { isSized, quotaNameOf, type Team } from "../config/team-schema";
import { partOf } from "./metadata";

export const POD_SECURITY_LABEL = "pod-security.kubernetes.io/enforce";
export const FORMER_LEVEL_ANNOTATION = "sparkoperator.k8s.io/former-pod-security";
export const NO_LEVEL = "none";

/** Returns the level that the namespace had before a stack first set one. */
export function formerLevelOf({ labels, annotations }: ObjectMeta): string | undefined {
  const level = annotations?.[FORMER_LEVEL_ANNOTATION] ?? labels?.[POD_SECURITY_LABEL];
  return level === NO_LEVEL ? undefined : level;
}

/** What a container gets if it does not state an amount that the quota counts. The quota would refuse it otherwise. */
const CONTAINER_DEFAULTS = { requests: { cpu: "100m", memory: "128Mi" }, limits: { cpu: "1", memory: "1Gi" } };

/** The client's own model calls the field `default` by another name. */
export interface LimitRangeSpec {
  readonly limits: { type: string; defaultRequest?: Record<string, string>; default?: Record<string, string> }[];
}

/** A team's ResourceQuota and LimitRange, which share their name and labels. It is stored in Pulumi's state. */
export interface TeamQuota {
  readonly name: string;
  readonly labels: Record<string, string>;
  readonly resourceQuota?: V1ResourceQuotaSpec;
  readonly limitRange?: LimitRangeSpec;
}

export function buildTeamQuota({ quota = {} }: Team, install: Prefixed): TeamQuota | undefined {
  const amounts = Object.entries(quota).map(([resource, amount]): [string, string] => [
    quotaNameOf(resource),
    isSized(resource) ? toBinaryQuantity(amount) : amount,
  ]);
  if (amounts.length === 0) return undefined;
  const hard = Object.fromEntries(amounts);
  const limitRange = buildLimitRange(hard);
  const name = `${installName(install)}-team`;
  return { name, labels: partOf(install), resourceQuota: { hard }, ...(limitRange && { limitRange }) };
}

/** Every unit is binary, as in a job's spec, so a quota of 160G holds what jobs call 160G. */
function toBinaryQuantity(size: string): string {
  const mebibytes = parseMebibytes(size)!;
  return mebibytes % 1024 === 0 ? `${mebibytes / 1024}Gi` : `${mebibytes}Mi`;
}

function buildLimitRange(hard: Record<string, string>): LimitRangeSpec | undefined {
  const defaultsFor = (side: "requests" | "limits", ...countedAs: string[]): [string, string][] =>
    Object.entries(CONTAINER_DEFAULTS[side]).filter(([name]) => countedAs.some((each) => `${each}.${name}` in hard));
  // A default limit needs a default request too, or the API server makes the request as large as the limit.
  const [requests, limits] = [defaultsFor("requests", "requests", "limits"), defaultsFor("limits", "limits")];
  if (requests.length === 0) return undefined;
  const item = {
    type: "Container",
    defaultRequest: Object.fromEntries(requests),
    ...(limits.length > 0 && { default: Object.fromEntries(limits) }),
  };
  return { limits: [item] };
}

export function quotaObjects(namespace: string, quota: TeamQuota | undefined): KubeObject[] {
  if (!quota) return [];
  const metadata = { name: quota.name, namespace, labels: quota.labels };
  return [
    ...(quota.limitRange ? [objectOf(LIMIT_RANGE, metadata, { spec: quota.limitRange })] : []),
    objectOf(RESOURCE_QUOTA, metadata, { spec: quota.resourceQuota }),
  ];
}
