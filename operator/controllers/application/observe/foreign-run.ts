import type { V1Pod } from "@kubernetes/client-node";
import { CONFIG_MAP, controlledBy, isOwnedBy, POD, type Stored } from "../../../api/kinds";
import { labelsOf, SPARK_LABELS } from "../../../api/labels";
import { SPARK_APPLICATION, type StoredApplication } from "../../../api/spark-application/kind";
import { isActive, stateOf, type ApplicationStatus } from "../../../api/spark-application/status";
import { isOurSubmission } from "../../../api/submission-id";
import { CONF_VOLUME } from "../../../core/submission/driver-config-map";
import { parseProperties } from "../../../core/submission/java-properties";
import type { KubeClient } from "../../../kube/client";
import {
  addOwnFields,
  awaitsDriver,
  isInherited,
  withUnrecordedRun,
  type ForeignRun,
} from "../decide/inherited-status";
import type { TrackedPod } from "./pod-ledger";

const PROXY_BASE = "spark.ui.proxyBase";

/**
 * Returns the status with which this operator takes over an application from Kubeflow's operator. `drivers` are the
 * driver pods labelled with the application's name. Returns undefined, without an API call, if there is nothing to
 * adopt.
 */
export async function adopt(
  client: KubeClient,
  application: StoredApplication,
  drivers: readonly TrackedPod[],
): Promise<ApplicationStatus | undefined> {
  const { status = {} } = application;
  const live = drivers.filter(({ isGone, isStopping }) => !isGone && !isStopping);
  const unrecorded = live.find(({ submissionId: id }) => id && id !== status.submissionID && !isOurSubmission(id));
  const pod = unrecorded && awaitsDriver(status) && (await adoptDriver(client, application, unrecorded));
  if (pod) return withUnrecordedRun(application, await readForeignRun(client, application, pod));
  if (!isInherited(status)) return undefined;
  const recorded = live.find(({ submissionId }) => submissionId === status.submissionID);
  return addOwnFields(application, recorded && (await adoptRecordedRun(client, application, recorded)));
}

async function adoptRecordedRun(
  client: KubeClient,
  application: StoredApplication,
  driver: TrackedPod,
): Promise<ForeignRun | undefined> {
  const state = stateOf(application.status);
  const pod = await adoptDriver(client, application, driver);
  // This operator enters these states only after the previous run is gone, so no later step would delete this driver.
  if (pod && (state === "PENDING_RERUN" || state === "RESUMING")) await client.delete(POD, pod.metadata);
  return pod && isActive(state) ? readForeignRun(client, application, pod) : undefined;
}

/**
 * Returns the driver pod, and adds its owner reference if that is missing. Returns undefined if the pod is gone or
 * belongs to another application, such as a deleted one with the same name.
 */
async function adoptDriver(
  client: KubeClient,
  { metadata, status }: StoredApplication,
  driver: TrackedPod,
): Promise<Stored<V1Pod> | undefined> {
  const pod = await client.get(POD, driver.metadata);
  if (pod?.metadata.uid !== driver.metadata.uid) return undefined;
  if (isOwnedBy(pod.metadata, metadata)) return pod;
  const { uid, resourceVersion, ownerReferences = [], creationTimestamp } = pod.metadata;
  const belongsToApplication =
    driver.submissionId === status?.submissionID || creationTimestamp! >= metadata.creationTimestamp!;
  if (ownerReferences.length > 0 || !belongsToApplication) return undefined;
  // Without their webhook, older Kubeflow versions set no owner reference, and deleted the pod themselves.
  const owner = controlledBy(SPARK_APPLICATION, { groupPrefix: client.groupPrefix, metadata });
  return client.mergePatch(POD, pod.metadata, { metadata: { uid, resourceVersion, ownerReferences: [owner] } });
}

async function readForeignRun(
  client: KubeClient,
  { spec }: StoredApplication,
  pod: Stored<V1Pod>,
): Promise<ForeignRun> {
  const { name, labels = {}, creationTimestamp } = pod.metadata;
  return {
    submissionID: labels[labelsOf(client).submissionId]!,
    podName: name,
    createdAt: creationTimestamp!,
    sparkApplicationId: labels[SPARK_LABELS.appId],
    uiProxyBase: PROXY_BASE in (spec.sparkConf ?? {}) ? undefined : await readProxyBase(client, pod),
  };
}

/** Returns the UI path that the driver was started with, which its route must keep, or undefined if it is unknown. */
async function readProxyBase(client: KubeClient, { metadata, spec }: Stored<V1Pod>): Promise<string | undefined> {
  const name = spec!.volumes?.find((volume) => volume.name === CONF_VOLUME)?.configMap?.name;
  const configMap = name ? await client.get(CONFIG_MAP, { namespace: metadata.namespace, name }) : undefined;
  const properties = configMap?.data?.["spark.properties"];
  if (properties === undefined) return undefined;
  return (parseProperties(properties).get(PROXY_BASE) ?? "").replace(/\/$/, "");
}
