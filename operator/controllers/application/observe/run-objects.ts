import {
  CONFIG_MAP,
  DISRUPTION_BUDGET,
  isOwnedBy,
  POD,
  VOLUME_CLAIM,
  type Kind,
  type StoredMeta,
} from "../../../api/kinds";
import { labelsOf } from "../../../api/labels";
import type { StoredApplication } from "../../../api/spark-application/kind";
import { submissionIdOf } from "../../../api/submission-id";
import { ignoreNotFound } from "../../../kube/api-error";
import type { KubeClient } from "../../../kube/client";

/**
 * Deletes the objects of the application's runs, and returns whether all of them were already gone. It reads from the
 * API server rather than a cache, because a true result lets the next attempt begin.
 */
export async function cleanRun(
  client: KubeClient,
  { metadata: application, status }: StoredApplication,
  extraKinds: readonly Kind[],
): Promise<boolean> {
  const selection = {
    namespace: application.namespace,
    labelSelector: `${labelsOf(client).appName}=${application.name}`,
  };
  // After a crash, the status may hold the last run's number but not its submission ID, so derive that ID too.
  const runs = [status?.submissionID, submissionIdOf(application.uid, status?.runNumber ?? 0)];
  const isOurs = (object: StoredMeta): boolean =>
    isOwnedBy(object, application) || runs.includes(object.labels?.[labelsOf(client).submissionId] ?? "");
  const counts = await Promise.all(
    [POD, CONFIG_MAP, VOLUME_CLAIM, DISRUPTION_BUDGET, ...extraKinds].map(async (kind: Kind) => {
      const ours = ((await client.list(kind, selection).catch(ignoreNotFound)) ?? [])
        .map(({ metadata }) => metadata)
        .filter(isOurs);
      for (const object of ours) if (!object.deletionTimestamp) await client.delete(kind, object);
      return ours.length;
    }),
  );
  return counts.every((count) => count === 0);
}
