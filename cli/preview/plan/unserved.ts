// Finds the jobs and schedules that the operator serves now, and would no longer serve after the next `up`.
import { isDeepStrictEqual } from "node:util";
import { isJobNamespace, type OperatorSettings } from "../../../operator/api/install/settings";
import { NAMESPACE } from "../../../operator/api/kinds";
import { SCHEDULED_APPLICATION } from "../../../operator/api/scheduled-application/kind";
import { SPARK_APPLICATION } from "../../../operator/api/spark-application/kind";
import { isFinished, stateOf } from "../../../operator/api/spark-application/status";
import { hasCode, messageOf } from "../../../operator/kube/api-error";
import type { KubeClient } from "../../../operator/kube/client";
import type { Preview, ResourceState } from "./pulumi-cli";
import { settingsIn, statesAfter } from "./states";

type Scope = Pick<OperatorSettings, "namespace" | "jobNamespaces" | "groupPrefix">;

/** An operator that may lose namespaces. */
export interface Narrowing {
  readonly before: Scope;
  /** The operators that serve the same API groups after the `up`. */
  readonly after: readonly Scope[];
  /** The namespaces that were listed by name, and are not any more. */
  readonly names: readonly string[];
  /** Whether namespaces that only the selector matched may be lost too. */
  readonly losesSelector: boolean;
}

export type Unserved =
  | { readonly namespace: string; readonly jobs: number; readonly schedules: number }
  /** Counting failed. If there is no namespace, it failed for all the namespaces that a selector matched. */
  | { readonly namespace?: string; readonly failure: string };

function scopesIn(state: ResourceState): Scope[] {
  return settingsIn(state).map(({ namespace, jobNamespaces, groupPrefix }) => ({
    namespace,
    jobNamespaces,
    groupPrefix,
  }));
}

/** Compares the stored operator settings with those that exist after the `up`, whichever ConfigMaps hold them. */
export function narrowingsOf(preview: Preview): Narrowing[] {
  const { stored } = preview;
  const remaining = statesAfter(preview).flatMap(scopesIn);
  // After a failed upgrade, the state holds one operator's settings twice.
  const scopes = new Map(stored.flatMap(scopesIn).map((scope) => [JSON.stringify(scope), scope]));
  return [...scopes.values()]
    .map((before) => {
      const after = remaining.filter(({ groupPrefix }) => groupPrefix === before.groupPrefix);
      const { names, selector } = before.jobNamespaces;
      return {
        before,
        after,
        names: names.filter((name) => !after.some(({ jobNamespaces }) => jobNamespaces.names.includes(name))),
        losesSelector:
          !!selector && !after.some(({ jobNamespaces }) => isDeepStrictEqual(jobNamespaces.selector, selector)),
      };
    })
    .filter(({ names, losesSelector }) => names.length > 0 || losesSelector);
}

/** Returns the namespace of each unfinished job and of each schedule. */
async function listWork(client: KubeClient, namespace?: string): Promise<{ jobs: string[]; schedules: string[] }> {
  const noneWithoutCrd = (error: unknown): never[] => {
    if (hasCode(error, 404)) return [];
    throw error;
  };
  const applications = await client.list(SPARK_APPLICATION, { namespace }).catch(noneWithoutCrd);
  const schedules = await client.list(SCHEDULED_APPLICATION, { namespace }).catch(noneWithoutCrd);
  return {
    jobs: applications.filter(({ status }) => !isFinished(stateOf(status))).map(({ metadata }) => metadata.namespace),
    schedules: schedules.map(({ metadata }) => metadata.namespace),
  };
}

async function isLost(client: KubeClient, { before, after }: Narrowing, name: string): Promise<boolean> {
  // Labels are read only for a selector, because a team with namespaced permissions cannot read Namespace objects.
  const needsLabels = [before, ...after].some(({ jobNamespaces }) => jobNamespaces.selector);
  const labels = needsLabels ? (await client.get(NAMESPACE, { name }))?.metadata.labels : undefined;
  return isJobNamespace(before, { name, labels }) && !after.some((scope) => isJobNamespace(scope, { name, labels }));
}

/** Counts the work in one listed namespace. Given none, counts it in the namespaces that only the selector matched. */
async function countIn(client: KubeClient, narrowing: Narrowing, listed: string | undefined): Promise<Unserved[]> {
  const { jobs, schedules } = await listWork(client, listed);
  const matched = [...new Set([...jobs, ...schedules])].filter((name) => !narrowing.names.includes(name));
  const found: Unserved[] = [];
  for (const namespace of listed ? [listed] : matched) {
    const count = (places: string[]): number => places.filter((place) => place === namespace).length;
    if (await isLost(client, narrowing, namespace))
      found.push({ namespace, jobs: count(jobs), schedules: count(schedules) });
  }
  return found;
}

/** Counts the work in each namespace that is lost. A count that fails is returned as such, and never thrown. */
export async function countUnserved(narrowing: Narrowing, connect: () => Promise<KubeClient>): Promise<Unserved[]> {
  const found: Unserved[] = [];
  for (const listed of [...narrowing.names, ...(narrowing.losesSelector ? [undefined] : [])]) {
    try {
      found.push(...(await countIn(await connect(), narrowing, listed)));
    } catch (error) {
      found.push({ namespace: listed, failure: messageOf(error) });
    }
  }
  return found;
}
