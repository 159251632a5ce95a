import type { V1Pod } from "@kubernetes/client-node";
import { CONFIG_MAP, controlledBy, isOwnedBy, POD, type Stored } from "../../api/kinds";
import { labelsOf, SPARK_LABELS } from "../../api/labels";
import { SPARK_APPLICATION, type StoredApplication } from "../../api/spark-application/kind";
import { isActive, stateOf, type ApplicationStatus } from "../../api/spark-application/status";
import { CONF_VOLUME } from "../../build/submission/driver-config-map";
import { parseProperties } from "../../build/submission/java-properties";
import type { KubeClient } from "../../kube/client";
import { addOwnFields, awaitsDriver, isInherited, withUnrecordedRun, type ForeignRun } from "./inherited-status";
import type { TrackedPod } from "./pod-ledger";
import { isOurSubmission } from "./submission-id";

const PROXY_BASE = "spark.ui.proxyBase";

/**
 * The status with which an application of Kubeflow's becomes ours. `drivers` are those that carry its name. Gives
 * undefined, and makes no call, for one that has nothing of Kubeflow's left to take up.
 */
export async function adopt(
  client: KubeClient,
  application: StoredApplication,
  drivers: readonly TrackedPod[],
): Promise<ApplicationStatus | undefined> {
  const { status = {} } = application;
  const live = drivers.filter(({ isGone, isStopping }) => !isGone && !isStopping);
  const unrecorded = live.find(({ submissionId: id }) => id && id !== status.submissionID && !isOurSubmission(id));
  const pod = unrecorded && awaitsDriver(status) && (await claimDriver(client, application, unrecorded));
  if (pod) return withUnrecordedRun(application, await runOf(client, application, pod));
  if (!isInherited(status)) return undefined;
  const recorded = live.find(({ submissionId }) => submissionId === status.submissionID);
  return addOwnFields(application, recorded && (await takeUp(client, application, recorded)));
}

async function takeUp(
  client: KubeClient,
  application: StoredApplication,
  driver: TrackedPod,
): Promise<ForeignRun | undefined> {
  const state = stateOf(application.status);
  const pod = await claimDriver(client, application, driver);
  // Ours enters these states only once the last run is gone, and so would not clear it away.
  if (pod && (state === "PENDING_RERUN" || state === "RESUMING")) await client.delete(POD, pod.metadata);
  return pod && isActive(state) ? runOf(client, application, pod) : undefined;
}

/** Gives the pod if it is this application's, and not a deleted namesake's. */
async function claimDriver(
  client: KubeClient,
  { metadata, status }: StoredApplication,
  driver: TrackedPod,
): Promise<Stored<V1Pod> | undefined> {
  const pod = await client.get(POD, driver.metadata);
  if (pod?.metadata.uid !== driver.metadata.uid) return undefined;
  if (isOwnedBy(pod.metadata, metadata)) return pod;
  const { uid, resourceVersion, ownerReferences = [], creationTimestamp } = pod.metadata;
  const isOfThis = driver.submissionId === status?.submissionID || creationTimestamp! >= metadata.creationTimestamp!;
  if (ownerReferences.length > 0 || !isOfThis) return undefined;
  // Without its webhook, an older Kubeflow set no owner, and itself deleted the pod with the application.
  const owner = controlledBy(SPARK_APPLICATION, { groupPrefix: client.groupPrefix, metadata });
  return client.mergePatch(POD, pod.metadata, { metadata: { uid, resourceVersion, ownerReferences: [owner] } });
}

async function runOf(client: KubeClient, { spec }: StoredApplication, pod: Stored<V1Pod>): Promise<ForeignRun> {
  const { name, labels = {}, creationTimestamp } = pod.metadata;
  return {
    submissionID: labels[labelsOf(client).submissionId]!,
    podName: name,
    createdAt: creationTimestamp!,
    sparkApplicationId: labels[SPARK_LABELS.appId],
    uiProxyBase: PROXY_BASE in (spec.sparkConf ?? {}) ? undefined : await proxyBaseOf(client, pod),
  };
}

/** The path that the driver was started with, which its route must keep. Undefined if that cannot be told. */
async function proxyBaseOf(client: KubeClient, { metadata, spec }: Stored<V1Pod>): Promise<string | undefined> {
  const name = spec!.volumes?.find((volume) => volume.name === CONF_VOLUME)?.configMap?.name;
  const configMap = name ? await client.get(CONFIG_MAP, { namespace: metadata.namespace, name }) : undefined;
  const properties = configMap?.data?.["spark.properties"];
  if (properties === undefined) return undefined;
  return (parseProperties(properties).get(PROXY_BASE) ?? "").replace(/\/$/, "");
}
