import {
  CONFIG_MAP,
  DISRUPTION_BUDGET,
  isOwnedBy,
  POD,
  VOLUME_CLAIM,
  type Kind,
  type StoredMeta,
} from "../../api/kinds";
import { labelsOf } from "../../api/labels";
import type { StoredApplication } from "../../api/spark-application/kind";
import { ignoreNotFound } from "../../kube/api-error";
import type { KubeClient } from "../../kube/client";
import { submissionIdOf } from "./submission-id";

/**
 * Deletes what the application's runs have made, and says whether all of it was gone already. It asks the API server
 * and no cache, as the answer lets the next attempt begin.
 */
export async function cleanRun(
  client: KubeClient,
  { metadata: application, status }: StoredApplication,
  furtherKinds: readonly Kind[],
): Promise<boolean> {
  const selection = {
    namespace: application.namespace,
    labelSelector: `${labelsOf(client).appName}=${application.name}`,
  };
  // A crash may have kept the last run out of the status, which then has only spent its number.
  const runs = [status?.submissionID, submissionIdOf(application.uid, status?.runNumber ?? 0)];
  const isOurs = (object: StoredMeta): boolean =>
    isOwnedBy(object, application) || runs.includes(object.labels?.[labelsOf(client).submissionId] ?? "");
  const counts = await Promise.all(
    [POD, CONFIG_MAP, VOLUME_CLAIM, DISRUPTION_BUDGET, ...furtherKinds].map(async (kind: Kind) => {
      const ours = ((await client.list(kind, selection).catch(ignoreNotFound)) ?? [])
        .map(({ metadata }) => metadata)
        .filter(isOurs);
      for (const object of ours) if (!object.deletionTimestamp) await client.delete(kind, object);
      return ours.length;
    }),
  );
  return counts.every((count) => count === 0);
}
