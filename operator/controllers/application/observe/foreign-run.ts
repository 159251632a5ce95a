// Finds a run that Kubeflow's operator started.
import type { V1Pod } from "@kubernetes/client-node";
import { CONFIG_MAP, isOwnedBy, POD, type Stored } from "../../../api/kinds";
import { SPARK_LABELS } from "../../../api/labels";
import type { StoredApplication } from "../../../api/spark-application/kind";
import { stateOf } from "../../../api/spark-application/status";
import { isOurSubmission } from "../../../api/submission-id";
import { CONF_VOLUME } from "../../../core/submission";
import { parseProperties } from "../../../api/java-properties";
import type { KubeReader } from "../../../kube/client";
import { isInherited } from "../decide/adoption";
import type { ForeignRun } from "../decide/observation";
import { isLive, type TrackedPod } from "../decide/pods";

const PROXY_BASE = "spark.ui.proxyBase";
/** In these states, Kubeflow creates a driver before it writes the status. */
const SUBMITTING_STATES = ["", "PENDING_RERUN", "RESUMING", "SUBMISSION_FAILED"];

/** `pods` are those labelled with the application's name. It makes no API call if there is nothing to adopt. */
export async function findForeignRun(
  client: KubeReader,
  application: StoredApplication,
  pods: readonly TrackedPod[],
): Promise<ForeignRun | undefined> {
  const { status = {} } = application;
  const live = pods.filter((pod) => pod.role === "driver" && isLive(pod));
  const unrecorded = live.find(({ submissionId: id }) => id && id !== status.submissionID && !isOurSubmission(id));
  const recorded = live.find(({ submissionId }) => submissionId === status.submissionID);
  const read = (driver: TrackedPod | undefined, isPossible: boolean): Promise<ForeignRun | undefined> | undefined =>
    driver && isPossible ? readForeignRun(client, application, driver) : undefined;
  return (await read(unrecorded, SUBMITTING_STATES.includes(stateOf(status)))) ?? read(recorded, isInherited(status));
}

/** Returns undefined if the pod is gone, or belongs to another application, such as a deleted one with the same name. */
async function readForeignRun(
  client: KubeReader,
  application: StoredApplication,
  driver: TrackedPod,
): Promise<ForeignRun | undefined> {
  const pod = await client.get(POD, driver.metadata);
  if (pod?.metadata.uid !== driver.metadata.uid || !belongsTo(application, pod, driver)) return undefined;
  return {
    pod: pod.metadata,
    submissionID: driver.submissionId!,
    sparkApplicationId: pod.metadata.labels?.[SPARK_LABELS.appId],
    uiProxyBase: PROXY_BASE in (application.spec.sparkConf ?? {}) ? undefined : await readProxyBase(client, pod),
  };
}

function belongsTo({ metadata, status }: StoredApplication, pod: Stored<V1Pod>, { submissionId }: TrackedPod): boolean {
  const { ownerReferences = [], creationTimestamp } = pod.metadata;
  if (ownerReferences.length > 0) return isOwnedBy(pod.metadata, metadata);
  return submissionId === status?.submissionID || creationTimestamp! >= metadata.creationTimestamp!;
}

/** Returns the UI path that the driver was started with, which its route must keep, or undefined if it is unknown. */
async function readProxyBase(client: KubeReader, { metadata, spec }: Stored<V1Pod>): Promise<string | undefined> {
  const name = spec!.volumes?.find((volume) => volume.name === CONF_VOLUME)?.configMap?.name;
  const configMap = name ? await client.get(CONFIG_MAP, { namespace: metadata.namespace, name }) : undefined;
  const properties = configMap?.data?.["spark.properties"];
  if (properties === undefined) return undefined;
  return (parseProperties(properties).get(PROXY_BASE) ?? "").replace(/\/$/, "");
}
