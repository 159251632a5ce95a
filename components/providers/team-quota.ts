// Reads and writes a team's ResourceQuota and LimitRange. Others' quotas and ranges in the namespace are left alone.
import { isDeepStrictEqual } from "node:util";
import { LIMIT_RANGE, RESOURCE_QUOTA, type Kind, type Stored } from "../../operator/api/kinds";
import { parseQuantity } from "../../operator/api/kubernetes-syntax";
import { isTree } from "../../operator/api/tree";
import type { KubeClient } from "../../operator/kube/client";
import { waitUntil } from "../../operator/kube/wait-until";
import type { LimitRangeSpec, TeamQuota } from "../manifests/team";

const COUNT_TIMEOUT_SECONDS = 120;

type Live = Stored<{ spec?: object }>;

/** Returns the live value, with each quantity that the API server only respelt, such as 1000 as 1k, as it was declared. */
function asDeclared<Value>(live: Value, declared: unknown): Value {
  if (typeof live === "string" && typeof declared === "string") {
    const amount = parseQuantity(live);
    return amount !== undefined && amount === parseQuantity(declared) ? (declared as Value) : live;
  }
  const inner = (key: string | number): unknown => (declared as Record<string, unknown> | undefined)?.[key];
  if (Array.isArray(live)) return live.map((item: unknown, index) => asDeclared(item, inner(index))) as Value;
  if (!isTree(live)) return live;
  return Object.fromEntries(Object.entries(live).map(([key, each]) => [key, asDeclared(each, inner(key))])) as Value;
}

function defaultsIn({ spec }: Live): string[] {
  const items = (spec as Partial<LimitRangeSpec>).limits ?? [];
  return items
    .filter(({ type }) => type === "Container")
    .flatMap((item) => [
      ...Object.keys(item.defaultRequest ?? {}).map((name) => `requests.${name}`),
      ...Object.keys(item.default ?? {}).map((name) => `limits.${name}`),
    ]);
}

/**
 * Returns the team's LimitRange without the defaults that another one gives. Kubernetes would choose between the two at
 * random, and ours might be below the other's minimum.
 */
function withoutOthersDefaults(wanted: LimitRangeSpec, others: readonly Live[]): LimitRangeSpec | undefined {
  const given = others.flatMap(defaultsIn);
  const free = (side: string, amounts: Record<string, string> = {}): [string, string][] =>
    Object.entries(amounts).filter(([name]) => !given.includes(`${side}.${name}`));
  const [item] = wanted.limits;
  const [requests, limits] = [free("requests", item!.defaultRequest), free("limits", item!.default)];
  // The API server would turn a default limit without a default request into both.
  const needed = Object.entries(item!.defaultRequest!).filter(([name]) =>
    [...requests, ...limits].some(([each]) => each === name),
  );
  if (needed.length === 0) return undefined;
  const limit = limits.length > 0 && { default: Object.fromEntries(limits) };
  return { limits: [{ type: item!.type, defaultRequest: Object.fromEntries(needed), ...limit }] };
}

async function readLimitRange(
  client: KubeClient,
  namespace: string,
  { name, limitRange }: TeamQuota,
): Promise<{ live?: Live; wanted?: LimitRangeSpec }> {
  if (!limitRange) return {};
  const all = await client.list(LIMIT_RANGE, { namespace });
  const live = all.find(({ metadata }) => metadata.name === name);
  const others = all.filter((each) => each !== live);
  return { live, wanted: withoutOthersDefaults(limitRange, others) };
}

/** Returns `declared` if the cluster is as it should be, and otherwise the live specs. A missing object is left out. */
export async function observeQuota(client: KubeClient, namespace: string, declared: TeamQuota): Promise<TeamQuota> {
  const [quota, range] = await Promise.all([
    client.get(RESOURCE_QUOTA, { namespace, name: declared.name }),
    readLimitRange(client, namespace, declared),
  ]);
  const limitRange = asDeclared(range.live?.spec as LimitRangeSpec | undefined, range.wanted);
  return {
    ...declared,
    resourceQuota: asDeclared(quota?.spec, declared.resourceQuota),
    limitRange: isDeepStrictEqual(limitRange, range.wanted) ? declared.limitRange : observedRange(limitRange, declared),
  };
}

/** A range that is as declared must still show as a change if it now competes with another one. */
function observedRange(live: LimitRangeSpec | undefined, declared: TeamQuota): LimitRangeSpec | undefined {
  return isDeepStrictEqual(live, declared.limitRange) ? undefined : live;
}

/** Makes the team's objects match `wanted`, and deletes those that only `former` has. */
export async function writeQuota(
  client: KubeClient,
  namespace: string,
  wanted: TeamQuota | undefined,
  former: TeamQuota | undefined,
): Promise<void> {
  // The range must exist for as long as the quota does, which refuses containers that state no amounts.
  if (wanted) await writeObjects(client, namespace, wanted);
  if (!former) return;
  const ref = { namespace, name: former.name };
  const isKept = former.name === wanted?.name;
  if (!isKept) await client.delete(RESOURCE_QUOTA, ref);
  if (former.limitRange && !(isKept && wanted.limitRange)) await client.delete(LIMIT_RANGE, ref);
}

async function writeObjects(client: KubeClient, namespace: string, quota: TeamQuota): Promise<void> {
  const metadata = { namespace, name: quota.name, labels: quota.labels };
  const write = async (kind: Kind, live: Live | undefined, spec: object): Promise<void> => {
    if (live && isDeepStrictEqual(asDeclared(live.spec, spec), spec)) return;
    // Replacing also removes what others added to the spec. With no resource version, a new status cannot conflict.
    const { labels, annotations } = live?.metadata ?? {};
    const object = { metadata: { ...metadata, labels: { ...labels, ...metadata.labels }, annotations }, spec };
    await (live ? client.replace(kind, object) : client.create(kind, object));
  };
  const range = await readLimitRange(client, namespace, quota);
  if (range.wanted) await write(LIMIT_RANGE, range.live, range.wanted);
  else if (range.live) await client.delete(LIMIT_RANGE, range.live.metadata);

  const live = await client.get(RESOURCE_QUOTA, metadata);
  // Scopes cannot be changed, so a quota that someone recreated with them is recreated again.
  if (live?.spec?.scopes) await client.delete(RESOURCE_QUOTA, live.metadata);
  await write(RESOURCE_QUOTA, live?.spec?.scopes ? undefined : live, quota.resourceQuota!);
  // Until Kubernetes has counted what the namespace uses, it does not enforce a new amount.
  await waitUntil(`the ResourceQuota ${namespace}/${quota.name}`, COUNT_TIMEOUT_SECONDS, async () => {
    const { spec, status } = (await client.get(RESOURCE_QUOTA, metadata))!;
    return isDeepStrictEqual(spec?.hard, status?.hard) ? undefined : "Kubernetes has not counted its usage yet";
  });
}
