import type {
  V1Container,
  V1EnvVar,
  V1PodSpec,
  V1PodTemplateSpec,
  V1ResourceRequirements,
  V1Volume,
} from "@kubernetes/client-node";
import { durationSeconds } from "../../api/duration";
import type { HistoryServerSpec } from "../../api/history-server/kind";
import { mirrorImage, pullSecretsOf, type PodDefaults } from "../../api/install/pod-defaults";
import { refuse } from "../../api/invalid-input";
import { escapeVariableReferences } from "../../api/kubernetes-syntax";
import { mebibytesOf, toQuantity } from "../../api/memory";
import { addLast, byName, mergePod, restrictedPod, SPARK_ID, UNPRIVILEGED } from "../pods";
import { VERSION_REQUEST, withDrain } from "./drain";
import { DOWNLOAD_CONTAINER, extraJarsOf } from "./extra-jars";
import { HTTP_PORT, SECRET_PROPERTIES, type GroupConf } from "./group-conf";
import type { Group } from "./groups";
import type { LogStore } from "./log-store";
import type { Placement } from "./server-placement";
import { defaultResourcesFor } from "./server-resources";
import { extendClassPath, fsShellScript, nameUser, shellArgs, SPARK_CLASS } from "./shell";
import { checkContainer } from "./volume-check";

const CONTAINER = "spark-history";
export const CREATE_DIRECTORY_CONTAINER = "create-log-directory";
export const DEFAULT_TAG = "4.1.2";
export const PROPERTIES_FILE = "spark-defaults.conf";
export const SCRATCH_DIRECTORY = "/var/spark-history";

const CONF_DIRECTORY = "/etc/spark-history";
const MIN_MEMORY_MIB = 384;

/** Spark's event logs are not world-readable, and many driver images write them with group 0. */
const GROUPS = { fsGroup: SPARK_ID, supplementalGroups: [0] };

/**
 * The first lines of each script. Bitnami's entry point resets SPARK_CONF_DIR, so the script restores the container's
 * value, which Kubernetes puts in place of $(…).
 */
const ADAPT_TO_IMAGE = `export SPARK_CONF_DIR='$(SPARK_CONF_DIR)'\n${nameUser(SCRATCH_DIRECTORY)}`;

const START_SERVER = `{ cat "$SPARK_CONF_DIR/${PROPERTIES_FILE}"; printf %s "\${${SECRET_PROPERTIES}-}"; } > ${SCRATCH_DIRECTORY}/${PROPERTIES_FILE}
exec ${SPARK_CLASS} org.apache.spark.deploy.history.HistoryServer --properties-file ${SCRATCH_DIRECTORY}/${PROPERTIES_FILE}`;

export interface ServerPodArgs {
  readonly spec: HistoryServerSpec;
  readonly group: Group;
  readonly store: LogStore;
  readonly conf: GroupConf;
  readonly configMap: string;
  readonly selector: Record<string, string>;
  readonly annotations: Record<string, string>;
  readonly common: PodDefaults;
  readonly placement: Placement;
}

/** Builds the server's pod template, which meets the restricted Pod Security Standard unless overridden. */
export function buildServerPod(args: ServerPodArgs): V1PodTemplateSpec {
  const { spec, group, common, selector, placement } = args;
  const { gracefulShutdownTimeout } = group.config;
  const pod: V1PodTemplateSpec = {
    metadata: { labels: common.labels, annotations: { ...common.annotations, ...args.annotations } },
    spec: {
      serviceAccountName: spec.clusterConfig?.serviceAccountName,
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      imagePullSecrets: pullSecretsOf(common),
      securityContext: {
        ...restrictedPod(SPARK_ID, common),
        ...(!common.assignedUserIds && GROUPS),
        fsGroupChangePolicy: "OnRootMismatch",
      },
      ...placement.spec,
      terminationGracePeriodSeconds:
        gracefulShutdownTimeout === undefined ? undefined : Math.ceil(durationSeconds(gracefulShutdownTimeout)),
      ...containersOf(args),
      volumes: volumesOf(args),
    },
  };
  const overridden = group.podOverrides.reduce(mergePod, pod);
  const imageless = overridden.spec?.containers?.find(({ image }) => !image);
  if (imageless)
    refuse(
      `${group.key}.podOverride`,
      imageless.name,
      `is a new container with no image: set one, or use the server's container name, ${CONTAINER}`,
    );
  // An override may have removed the containers, for which the API server then refuses the Deployment.
  const { spec: podSpec } = overridden;
  const completed = podSpec?.containers ? { ...overridden, spec: withAdditions(podSpec, args) } : overridden;
  return mergePod(completed, { metadata: { labels: { ...placement.labels, ...selector } } });
}

/** Adds the parts of the pod that depend on what `podOverride` has made of the server's container. */
function withAdditions(pod: V1PodSpec, { group, store, placement }: ServerPodArgs): V1PodSpec {
  const given = pod.containers.find(({ name }) => name === CONTAINER);
  if (!given) return pod;
  const withResources = defaultResourcesFor(given);
  const server = withResources(given);
  const final = placement.isRedundant
    ? withDrain(server, SCRATCH_DIRECTORY, pod.terminationGracePeriodSeconds)
    : server;
  const containers = pod.containers.map((each) => (each === given ? final : each));
  const initContainers = pod.initContainers?.map((each) =>
    [DOWNLOAD_CONTAINER, CREATE_DIRECTORY_CONTAINER].includes(each.name) ? withResources(each) : each,
  );
  if (!store.volume || !group.config.eventLog?.enabled) return { ...pod, containers, initContainers };
  // It comes after any init container that prepares the volume. If it fails, the server still shows the logs it has.
  const check = checkContainer(server, store.volume.path, 0);
  return { ...pod, containers, initContainers: [...(initContainers ?? []), check] };
}

function volumesOf({ spec, store, configMap }: ServerPodArgs): V1Volume[] {
  return [
    { name: "conf", configMap: { name: configMap } },
    { name: "scratch", emptyDir: {} },
    ...(store.volume ? [{ name: "event-logs", persistentVolumeClaim: { claimName: store.volume.claim } }] : []),
    ...extraJarsOf(spec).volumes,
  ];
}

function containersOf(args: ServerPodArgs): { containers: V1Container[]; initContainers?: V1Container[] } {
  const { spec, group, store, conf } = args;
  const { classPath, download } = extraJarsOf(spec);
  const prepared = (script: string): string =>
    [ADAPT_TO_IMAGE, ...(classPath ? [extendClassPath(classPath)] : []), script].join("\n");
  const base = baseContainer(args);
  // Spark neither starts nor logs if the log directory is missing. On a volume, the mount point is that directory.
  const mkdir = {
    name: CREATE_DIRECTORY_CONTAINER,
    args: shellArgs(
      prepared(fsShellScript(SCRATCH_DIRECTORY)),
      ...conf.hadoopOptions,
      "-mkdir",
      "-p",
      escapeVariableReferences(store.uri),
    ),
  };
  const initContainers = [...(download ? [download] : []), ...(store.volume ? [] : [mkdir])].map((init) => ({
    ...base,
    ...init,
  }));
  const probe = { httpGet: VERSION_REQUEST, timeoutSeconds: 10 };
  const server = {
    ...base,
    ...(group.command ? { command: group.command } : { args: shellArgs(prepared(START_SERVER)) }),
    ports: [{ name: "http", containerPort: HTTP_PORT }],
    startupProbe: { ...probe, periodSeconds: 2, failureThreshold: 300 },
    readinessProbe: probe,
    // Liveness checks only the port, because a server that is replaying a large log can be slow to answer HTTP.
    livenessProbe: { tcpSocket: { port: "http" }, failureThreshold: 6 },
  };
  return { containers: [server], initContainers: initContainers.length > 0 ? initContainers : undefined };
}

function baseContainer({ spec, group, store, conf, common }: ServerPodArgs): V1Container {
  const { repository = "apache/spark", tag = DEFAULT_TAG, pullPolicy = "IfNotPresent" } = spec.image ?? {};
  const env: V1EnvVar[] = [
    { name: "SPARK_CONF_DIR", value: CONF_DIRECTORY },
    // Keep the JVM's temporary files out of /tmp, which may be the log directory.
    { name: "SPARK_DAEMON_JAVA_OPTS", value: `-Djava.io.tmpdir=${SCRATCH_DIRECTORY} -XX:-UsePerfData` },
    ...heapEnv(group),
  ];
  return {
    name: CONTAINER,
    image: mirrorImage(`${repository}:${tag}`, common),
    imagePullPolicy: pullPolicy,
    env: addLast<V1EnvVar>(env, conf.env, byName),
    resources: resourcesOf(group),
    securityContext: UNPRIVILEGED,
    terminationMessagePolicy: "FallbackToLogsOnError",
    volumeMounts: [
      { name: "conf", mountPath: CONF_DIRECTORY, readOnly: true },
      { name: "scratch", mountPath: SCRATCH_DIRECTORY },
      ...(store.volume ? [{ name: "event-logs", mountPath: store.volume.path }] : []),
      ...extraJarsOf(spec).mounts,
    ],
  };
}

/** Sizes the heap to leave a quarter of the memory limit, and at least 256 MiB, for non-heap memory. */
function heapEnv({ config, key }: Group): { name: string; value: string }[] {
  const limit = config.resources?.memory?.limit;
  if (limit === undefined) return [];
  const total = mebibytesOf(limit);
  if (total < MIN_MEMORY_MIB)
    refuse(
      `${key}.config.resources.memory.limit`,
      limit,
      `is too low for the server: set at least ${MIN_MEMORY_MIB}Mi`,
    );
  return [{ name: "SPARK_DAEMON_MEMORY", value: `${Math.floor(total - Math.max(total / 4, 256))}m` }];
}

function resourcesOf({ config }: Group): V1ResourceRequirements | undefined {
  const { cpu = {}, memory = {} } = config.resources ?? {};
  const amounts = (cores?: string): Record<string, string> | undefined =>
    (cores ?? memory.limit)
      ? { ...(cores && { cpu: cores }), ...(memory.limit && { memory: toQuantity(memory.limit) }) }
      : undefined;
  const requests = amounts(cpu.min);
  const limits = amounts(cpu.max);
  return (requests ?? limits) && { requests, limits };
}
