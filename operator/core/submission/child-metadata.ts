import type { V1ObjectMeta } from "@kubernetes/client-node";
import { controlledBy, type KubeObject } from "../../api/kinds";
import { labelsOf } from "../../api/labels";
import { SPARK_APPLICATION, type Application } from "../../api/spark-application/kind";

/** Returns the metadata for any object of a run other than its pods. */
export function childMetadata(
  { application, submissionId }: { application: Application; submissionId: string },
  name: string,
  { labels, annotations = {} }: Pick<V1ObjectMeta, "labels" | "annotations"> = {},
): KubeObject["metadata"] {
  const { metadata } = application;
  const keys = labelsOf(application);
  return {
    name,
    namespace: metadata.namespace,
    labels: { ...labels, [keys.appName]: metadata.name, [keys.submissionId]: submissionId, [keys.created]: "true" },
    ...(Object.keys(annotations).length > 0 && { annotations }),
    ownerReferences: [controlledBy(SPARK_APPLICATION, application)],
  };
}
