// Counts the run records that new limits would cost, with the operator's own plan for pruning.
import { isJobNamespace, type OperatorSettings } from "../../../operator/api/install/settings";
import { NAMESPACE } from "../../../operator/api/kinds";
import { parseMebibytes } from "../../../operator/api/memory";
import { SPARK_RUN } from "../../../operator/api/spark-run/kind";
import { planPruning, summaryOf, type RecordSummary } from "../../../operator/core/runs";
import { hasCode, ignoreNotFound, messageOf } from "../../../operator/kube/api-error";
import type { KubeClient } from "../../../operator/kube/client";
import type { SettingsChange } from "./states";

const FORBIDDEN = "forbidden; previewIdentity.runRecords: true allows it, from the next up";

export type RecordCount = { readonly groupPrefix: string | undefined } & (
  | { readonly namespace: string; readonly total: number; readonly deleted: number; readonly stripped: number }
  /** Counting failed. If there is no namespace, the job namespaces could not be listed. */
  | { readonly namespace?: string; readonly failure: string }
);

export function lowersLimits({ before: { runRecords: from }, after: { runRecords: to } }: SettingsChange): boolean {
  if (!from || !to) return false;
  return (
    to.maxAgeDays < from.maxAgeDays ||
    to.maxPerNamespace < from.maxPerNamespace ||
    parseMebibytes(to.maxTotalSize)! < parseMebibytes(from.maxTotalSize)!
  );
}

/** Each job namespace has an equal share of the total size, so one more namespace can cost the others records. */
function mayShrinkShares({ before: { jobNamespaces: from }, after: { jobNamespaces: to } }: SettingsChange): boolean {
  return to.names.length > from.names.length || (!!to.selector && JSON.stringify(to) !== JSON.stringify(from));
}

function needsCount(change: SettingsChange): boolean {
  const { before, after } = change;
  // Records stay while they are off, so turning them on prunes those that have aged since.
  if (!before.runRecords || !after.runRecords) return before.runRecords !== after.runRecords;
  return lowersLimits(change) || mayShrinkShares(change);
}

async function jobNamespaces(client: KubeClient, settings: OperatorSettings): Promise<string[]> {
  if (!settings.jobNamespaces.selector) return settings.jobNamespaces.names;
  const matched = (await client.list(NAMESPACE, {})).filter(({ metadata }) => isJobNamespace(settings, metadata));
  return [...new Set([...settings.jobNamespaces.names, ...matched.map(({ metadata }) => metadata.name)])];
}

async function countAll(client: KubeClient, { before, after }: SettingsChange, now: number): Promise<RecordCount[]> {
  const { groupPrefix } = before;
  const served = await jobNamespaces(client, before);
  const toBeServed = await jobNamespaces(client, after);
  const counts: RecordCount[] = [];
  for (const namespace of served.filter((name) => toBeServed.includes(name))) {
    const records: RecordSummary[] = [];
    const prune = ({ runRecords }: OperatorSettings, { length: namespaces }: string[]): [number, number] => {
      const plan = runRecords && planPruning(records, runRecords, { namespaces, now });
      return [plan?.toDelete.length ?? 0, plan?.toStrip.length ?? 0];
    };
    try {
      await client.forEach(SPARK_RUN, { namespace }, (run) => void records.push(summaryOf(run))).catch(ignoreNotFound);
      // The present limits may be about to remove some anyway.
      const [due, dueToStrip] = prune(before, served);
      const [deleted, stripped] = prune(after, toBeServed);
      counts.push({
        groupPrefix,
        namespace,
        total: records.length,
        deleted: Math.max(0, deleted - due),
        stripped: Math.max(0, stripped - dueToStrip),
      });
    } catch (error) {
      counts.push({ groupPrefix, namespace, failure: hasCode(error, 403) ? FORBIDDEN : messageOf(error) });
    }
  }
  return counts;
}

/** Counts each namespace's records, if the change bears on them. A count that fails is returned as such. */
export async function countRecords(
  change: SettingsChange,
  connect: (groupPrefix?: string) => Promise<KubeClient>,
  now = Date.now(),
): Promise<RecordCount[]> {
  const { groupPrefix } = change.before;
  if (!needsCount(change) || groupPrefix !== change.after.groupPrefix) return [];
  try {
    return await countAll(await connect(groupPrefix), change, now);
  } catch (error) {
    return [{ groupPrefix, failure: messageOf(error) }];
  }
}
