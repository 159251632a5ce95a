import type { V1PodSpec } from "@kubernetes/client-node";
import { contentHash } from "../../api/content-hash";
import type { HistoryServer, VolumeCheck } from "../../api/history-server/kind";
import type { PodDefaults } from "../../api/install/pod-defaults";
import type { EventLogVolume } from "../../api/spark-application/event-log-volume";
import type { Application } from "../../api/spark-application/kind";
import type { ApplicationSpec } from "../../api/spark-application/spec";
import { parseFlag } from "../../api/spark-properties";
import { buildTrialSubmission } from "../application";
import { findSparkContainer, sparkIsAtLeast, settingsLike } from "../pods";
import { withBucketAccess, type BucketDestination } from "./bucket-access";
import { checkConnector } from "./connector";
import { hasCredentialName, publicSpec } from "./credentials";
import { shouldRequirePreferredNode, withPlacement } from "./driver-placement";
import { checkClaimLimits, describeAddedVolume, reachOf, withDriverMount, type Claim } from "./driver-volumes";
import { DOWNLOAD_CONTAINER, extraJarsOf } from "./extra-jars";
import { groupsOf } from "./groups";
import { MOUNT_PATH, withVolumeAccess } from "./volume-access";
import { CHECK_CONTAINER, checkContainer } from "./volume-check";

const CLASS_PATH = "spark.driver.extraClassPath";
const OVERWRITE = "spark.eventLog.overwrite";
/**
 * Every SparkContext of a run has the run's ID, which names the log. A second one fails on a rolling log that it may not
 * overwrite, but can write a single file beside the first. Spark resolves this reference, also to its version's default.
 */
const IF_ROLLING = "${spark.eventLog.rolling.enabled}";
/** Matches the properties that size a driver's container. */
const DRIVER_SIZE =
  /^spark\.(driver\.(cores$|memory|minMemoryOverhead$)|kubernetes\.(driver\.(request|limit)\.cores|memoryOverheadFactor)$)/;
/** Matches the properties that give a driver its image, variables and volumes. */
const DRIVER_CONTENT = /^spark\.kubernetes\.((driver\.)?container\.image$|driverEnv\.|driver\.volumes\.)/;

type Conf = Readonly<Record<string, string>>;

export interface LogDestination extends BucketDestination {
  readonly server: HistoryServer;
  readonly common: PodDefaults;
  /** The claim of the store if that is a volume, or else of the jars if they have one. */
  readonly claim?: Claim;
  /** What the server has found out about the store's volume. */
  readonly volumeCheck?: VolumeCheck;
  /** The volume of a driver of this attempt that never started. */
  readonly replaced?: EventLogVolume;
}

/** The init containers that an event log can add to a driver, each with what its failure means. */
export const LOG_CONTAINERS: ReadonlyMap<string, string> = new Map([
  [CHECK_CONTAINER, "the driver's user cannot create a log on its volume"],
  [DOWNLOAD_CONTAINER, "the driver could not download its extraJars"],
]);

/** Returns whether the application sets its own event log directory or disables event logging. */
export function configuresOwnEventLog(conf: Conf): boolean {
  return "spark.eventLog.dir" in conf || parseFlag(conf["spark.eventLog.enabled"]) === false;
}

/**
 * Returns a hash of the parts of a server's spec that `withEventLog` puts into applications: the jars, the bucket and
 * the log directory. It leaves out inline keys, as the custom resource of a server that the stack declares does.
 */
export function collectorChecksum(server: HistoryServer): string {
  const { extraJars, s3Bucket } = publicSpec(server, hasCredentialName).clusterConfig ?? {};
  const directories = groupsOf(server).flatMap(({ config: { eventLog } }) =>
    eventLog?.enabled ? `${eventLog.mountMode}:${eventLog.dir}` : [],
  );
  // The hash ignores empty maps, so the volume's keys are listed to make an empty volume source count.
  const volumeKeys = Object.keys(extraJars?.volume ?? {}).sort();
  return contentHash({ extraJars, volumeKeys, s3Bucket, directories: [...new Set(directories)] });
}

/**
 * Adds what the driver needs to write event logs for the server. `conf` is every property the application sets. Throws
 * InvalidInput if the event log would keep the application from running.
 */
export function withEventLog(
  application: Application,
  conf: Conf,
  destination: LogDestination,
): { spec: ApplicationSpec; volume?: EventLogVolume } {
  const { store, server, claim, replaced } = destination;
  const s3 = server.spec.clusterConfig?.s3Bucket;
  const pod = driverPodOf(application, conf);
  const spec = store.volume
    ? withLogVolume(application.spec, pod, destination)
    : withBucketAccess(withJars(application.spec, conf, pod, destination), conf, { ...destination, s3 });
  const sparkConf = {
    ...(!(OVERWRITE in conf) && sparkIsAtLeast(spec, 3) && { [OVERWRITE]: IF_ROLLING }),
    ...spec.sparkConf,
    "spark.eventLog.enabled": "true",
    "spark.eventLog.dir": store.volume ? `file:${MOUNT_PATH}` : store.uri,
  };
  const logging = { ...spec, sparkConf };
  // This throws if the application already uses one of the added names or paths.
  buildTrialSubmission({ ...application, spec: logging });
  const added = describeAddedVolume(pod, [application.spec, logging], claim);
  const volume = added && {
    ...added,
    requiresPreferredNode: replaced?.requiresPreferredNode !== false && shouldRequirePreferredNode(spec, pod, added),
  };
  return { spec: withPlacement(logging, pod, server, volume ?? { reach: reachOf(claim) }), volume };
}

function withLogVolume(own: ApplicationSpec, pod: V1PodSpec, destination: LogDestination): ApplicationSpec {
  const { claim, common, volumeCheck } = destination;
  const spec = withVolumeAccess(own, pod, claim!.metadata.name, common);
  checkClaimLimits(pod, claim!, destination);
  // A cluster that assigns IDs gives a driver the server's, so it may write whatever the server may.
  const { result = "Passed" } = volumeCheck ?? {};
  if (result === "Passed" || (result === "Restricted" && common.assignedUserIds)) return spec;
  // Only the driver can tell, because its image may choose its user. The check costs too much time to make always.
  const spark = { ...findSparkContainer(pod.containers, "driver")!, volumeMounts: spec.driver.volumeMounts };
  const initContainers = [checkContainer(spark, MOUNT_PATH, 1), ...(spec.driver.initContainers ?? [])];
  return { ...spec, driver: { ...spec.driver, initContainers } };
}

function driverPodOf(application: Application, conf: Conf): V1PodSpec {
  // A trial submission reads no spark-defaults.conf, so what that file says of the pod is passed as properties.
  const fromFile = Object.entries(conf).filter(([key]) => DRIVER_SIZE.test(key) || DRIVER_CONTENT.test(key));
  const spec = { ...application.spec, sparkConf: { ...Object.fromEntries(fromFile), ...application.spec.sparkConf } };
  return buildTrialSubmission({ ...application, spec }).pod.spec!;
}

function withJars(
  own: ApplicationSpec,
  conf: Conf,
  pod: V1PodSpec,
  { server, store }: LogDestination,
): ApplicationSpec {
  const container = findSparkContainer(pod.containers, "driver")!;
  checkConnector({ spec: own, conf, container }, server.spec, store);
  const { volumes, mounts, classPath, download } = extraJarsOf(server.spec);
  if (!classPath) return own;
  const spec = volumes.reduce(
    (each, volume, index) => withDriverMount(each, pod, { volume, mount: mounts[index]! }),
    own,
  );
  const downloads = download ? [{ ...download, ...settingsLike(container) }] : [];
  return {
    ...spec,
    sparkConf: { ...spec.sparkConf, [CLASS_PATH]: [conf[CLASS_PATH], classPath].filter(Boolean).join(":") },
    driver: { ...spec.driver, initContainers: [...(spec.driver.initContainers ?? []), ...downloads] },
  };
}
