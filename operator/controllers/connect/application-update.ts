// Tells an edit of a SparkConnect, which restarts the server, from a change in how this version builds its application.
import type { V1ObjectMeta } from "@kubernetes/client-node";
import { ANNOTATIONS } from "../../api/labels";
import type { StoredApplication } from "../../api/spark-application/kind";
import type { StoredConnect } from "../../api/spark-connect/kind";
import { serverSpecHash } from "../../core/connect";

export type ServerApplication = Pick<StoredApplication, "metadata" | "status">;

/** Returns whether the application was built from the SparkConnect's present spec, by any version of the operator. */
export function isBuiltFrom({ metadata }: ServerApplication, connect: StoredConnect): boolean {
  const hash = metadata.annotations?.[ANNOTATIONS.builtFrom];
  if (hash) return hash === serverSpecHash(connect.spec);
  // The first release recorded no hash, but its status shows whether it had applied this generation.
  return connect.status?.observedGeneration === connect.metadata.generation && connect.status?.state !== "Failed";
}

/** Returns whether the application's run goes on under its present spec, so that no edit is about to end it. */
export function isRunCurrent({ metadata, status }: ServerApplication): boolean {
  if (!status?.submissionID) return false;
  return (
    status.observedGeneration === metadata.generation ||
    metadata.annotations?.[ANNOTATIONS.keepsRun] === status.submissionID
  );
}

/** Returns a replacement for the application that leaves its run alone, and so applies from the next run. */
export function keepingRun<Wanted extends { metadata: V1ObjectMeta }>(
  wanted: Wanted,
  { metadata: { uid, resourceVersion }, status }: ServerApplication,
): Wanted {
  const annotations = { ...wanted.metadata.annotations, [ANNOTATIONS.keepsRun]: status!.submissionID! };
  return { ...wanted, metadata: { ...wanted.metadata, annotations, uid, resourceVersion } };
}
