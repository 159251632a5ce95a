import type { V1ObjectMeta } from "@kubernetes/client-node";
import { controlledBy } from "../api/kinds";
import { labelsOf } from "../api/labels";
import { SPARK_APPLICATION, type Application } from "../api/spark-application/kind";
import type { Role } from "../api/spark-application/role";
import { overlay, unlessEmpty } from "../pods/merge";
import type { Findings } from "./findings";
import type { SparkConf } from "./spark-conf";

export const ROLES: readonly Role[] = ["driver", "executor"];

/** What each step of one submission works on. Steps change `conf` and `findings`, and never the application. */
export interface Context {
  readonly application: Application;
  readonly submissionId: string;
  readonly conf: SparkConf;
  readonly findings: Findings;
}

/** The metadata of an object other than the pod. */
export function childMetadata(
  { application, submissionId }: Context,
  name: string,
  { labels, annotations }: Pick<V1ObjectMeta, "labels" | "annotations"> = {},
): V1ObjectMeta {
  const { metadata } = application;
  const keys = labelsOf(application);
  const own = { [keys.appName]: metadata.name, [keys.submissionId]: submissionId, [keys.created]: "true" };
  return overlay<V1ObjectMeta>(
    { name, namespace: metadata.namespace, ownerReferences: [controlledBy(SPARK_APPLICATION, application)] },
    { labels: { ...labels, ...own }, annotations: unlessEmpty(annotations) },
  );
}
