import type { Prefixed } from "../../api/group-prefix";
import { JOB, POD, VOLUME_CLAIM, type StoredMeta } from "../../api/kinds";
import { labelsOf } from "../../api/labels";
import type { ArchiveState } from "../../core/fast-start";
import { redactCredentials } from "../../core/logs";
import type { KubeClient, Selection } from "../../kube/client";
import { lastContainerFailure, trueCondition } from "../../api/object-status";
import { latestWarning } from "../../kube/event";

/** Selects the pods that mount an archive, which include that of its Job. */
export function podsOf(install: Prefixed, { namespace, name }: StoredMeta): Selection {
  return { namespace, labelSelector: `${labelsOf(install).archive}=${name}` };
}

/** Returns the state that an archive's Job has led to, or undefined while the Job or its pod is still there to wait for. */
export async function outcomeOf(client: KubeClient, archive: StoredMeta): Promise<Partial<ArchiveState> | undefined> {
  const job = await client.get(JOB, archive);
  if (job && !["Complete", "Failed"].some((type) => trueCondition(job.status, type))) return undefined;
  const claim = await client.get(VOLUME_CLAIM, archive);
  if (!job || !claim) return lostOutcome(client, archive);
  if (trueCondition(job.status, "Complete")) return { phase: "Ready", volume: claim.spec!.volumeName };
  const detail =
    (await exitMessage(client, archive)) ??
    (claim.spec!.volumeName ? undefined : await claimProblem(client, claim.metadata)) ??
    (await latestWarning(client, job.metadata));
  return { phase: "Failed", detail: redactCredentials(detail ?? "its Job failed") };
}

async function lostOutcome(client: KubeClient, archive: StoredMeta): Promise<Partial<ArchiveState> | undefined> {
  if ((await client.list(POD, podsOf(client, archive))).length > 0) return undefined;
  return { phase: "Failed", detail: "its Job was stopped, as happens when a job needs the room in a ResourceQuota" };
}

async function claimProblem(client: KubeClient, claim: StoredMeta): Promise<string> {
  const remedy = "its claim got no volume, so check the stack's fastStart.storageClassName and accessMode";
  return `${remedy}: ${(await latestWarning(client, claim)) ?? "it is pending"}`;
}

async function exitMessage(client: KubeClient, archive: StoredMeta): Promise<string | undefined> {
  const exit = (await client.list(POD, podsOf(client, archive))).map(lastContainerFailure).find(Boolean);
  return (
    exit && (exit.message?.trim().split("\n").at(-1) || `its Job exited with code ${exit.exitCode}: ${exit.reason}`)
  );
}
