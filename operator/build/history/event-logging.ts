import type { V1EnvVar } from "@kubernetes/client-node";
import { contentHash } from "../../api/content-hash";
import type { HistoryServer } from "../../api/history-server/kind";
import type { RoleSpec } from "../../api/spark-application/role";
import type { ApplicationSpec } from "../../api/spark-application/spec";
import { parseFlag } from "../../api/spark-properties";
import { splitSecurityContext } from "../submission/pods/security-context";
import { s3aOptions } from "./bucket";
import { fromSecret, hasCredentialName, publicSpec } from "./credentials";
import { extraJarsOf } from "./extra-jars";
import { groupsOf } from "./groups";
import type { LogStore } from "./log-store";
import { SPARK_ID } from "./server-pod";

/** Drivers mount the volume here rather than at the server's log directory, which may be /tmp. */
const MOUNT_PATH = "/mnt/spark-event-logs";
const VOLUME = "spark-event-logs";
const CLASS_PATH = "spark.driver.extraClassPath";

type Conf = Readonly<Record<string, string>>;

export interface LogDestination {
  readonly server: HistoryServer;
  readonly store: LogStore;
  /** The name of a Secret in the application's namespace that contains the bucket's access keys. */
  readonly keysSecret?: string;
}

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

/** Adds what the driver needs to write event logs for the server. `conf` is every property the application sets. */
export function withEventLog(spec: ApplicationSpec, conf: Conf, destination: LogDestination): ApplicationSpec {
  const { store, server } = destination;
  const sparkConf = {
    ...spec.sparkConf,
    "spark.eventLog.enabled": "true",
    "spark.eventLog.dir": store.volume ? `file:${MOUNT_PATH}` : store.uri,
  };
  if (store.volume) return withVolume({ ...spec, sparkConf }, store.volume.claim);
  return withBucketAccess(withJars({ ...spec, sparkConf }, conf, server), conf, destination);
}

function withVolume(spec: ApplicationSpec, claimName: string): ApplicationSpec {
  const { volumeMounts = [], template, podSecurityContext = template?.spec?.securityContext } = spec.driver;
  // The server's fsGroup makes the volume writable by this group, so the driver can write to it as any user.
  const supplementalGroups = [
    ...new Set([
      ...(podSecurityContext?.supplementalGroups ?? spec.driver.securityContext?.supplementalGroups ?? []),
      SPARK_ID,
    ]),
  ];
  return {
    ...spec,
    volumes: [...(spec.volumes ?? []), { name: VOLUME, persistentVolumeClaim: { claimName } }],
    driver: {
      ...spec.driver,
      volumeMounts: [...volumeMounts, { name: VOLUME, mountPath: MOUNT_PATH }],
      podSecurityContext: { ...podSecurityContext, supplementalGroups },
    },
  };
}

function withJars(spec: ApplicationSpec, conf: Conf, server: HistoryServer): ApplicationSpec {
  const { volumes, mounts, classPath, download } = extraJarsOf(server.spec);
  if (!classPath) return spec;
  const { image = spec.image, securityContext, volumeMounts = [], initContainers = [] } = spec.driver;
  const init = download && {
    ...download,
    image,
    imagePullPolicy: spec.imagePullPolicy ?? "IfNotPresent",
    securityContext: splitSecurityContext(securityContext).container,
  };
  return {
    ...spec,
    sparkConf: { ...spec.sparkConf, [CLASS_PATH]: [conf[CLASS_PATH], classPath].filter(Boolean).join(":") },
    volumes: [...(spec.volumes ?? []), ...volumes],
    driver: {
      ...spec.driver,
      volumeMounts: [...volumeMounts, ...mounts],
      initContainers: init ? [...initContainers, init] : initContainers,
    },
  };
}

/**
 * Configures access to the log bucket with per-bucket properties, which do not affect the application's other buckets.
 * Hadoop reads the access keys from environment variables.
 */
function withBucketAccess(
  spec: ApplicationSpec,
  conf: Conf,
  { server, store, keysSecret }: LogDestination,
): ApplicationSpec {
  const s3 = server.spec.clusterConfig?.s3Bucket;
  if (!s3?.inline || !store.uri.startsWith("s3a:")) return spec;
  const keys = keysSecret && {
    "aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
    "access.key": "${env.SPARK_EVENT_LOG_ACCESS_KEY}",
    "secret.key": "${env.SPARK_EVENT_LOG_SECRET_KEY}",
  };
  const prefix = `fs.s3a.bucket.${store.uri.split("/")[2]}.`;
  const options = Object.entries({ ...s3aOptions(s3), ...keys }).map(([key, value]) => [prefix + key, value] as const);
  const hadoopConf = {
    ...Object.fromEntries(options.filter(([key]) => !(`spark.hadoop.${key}` in conf))),
    ...spec.hadoopConf,
  };
  const env: V1EnvVar[] = keysSecret
    ? ["ACCESS_KEY", "SECRET_KEY"].map((key) => fromSecret(`SPARK_EVENT_LOG_${key}`, keysSecret, key))
    : [];
  // Executors need the access keys too: they inherit the properties, and may read data from the same bucket.
  const withKeys = <Spec extends RoleSpec>(role: Spec): Spec => ({ ...role, env: [...(role.env ?? []), ...env] });
  return { ...spec, hadoopConf, driver: withKeys(spec.driver), executor: withKeys(spec.executor) };
}
