import type * as k8s from "@kubernetes/client-node";
import { z } from "zod";
import { DURATION } from "../duration";
import * as field from "../fields";
import { shapedType, type Shape } from "../shape";

const { flag, integer, kubernetesType, matching, objectName, oneOf, shortText } = field;

/** Lets the CRD accept `cpu: 1` as well as `cpu: 500m`, even when no webhook converts the number to a string. */
const intOrString = (schema: z.ZodType<string>): z.ZodType<string> =>
  schema.meta({ "x-kubernetes-int-or-string": true });

const size = intOrString(
  matching(/^\d+(\.\d+)?([KMGT]i?|[kmgt])?$/, "is not a size: write one such as 512Mi or 10Gi", field.numericText),
);

const upperCase = (value: unknown): unknown => (typeof value === "string" ? value.toUpperCase() : value);
const level = z.strictObject({
  level: z
    .preprocess(upperCase, z.enum(["FATAL", "ERROR", "WARN", "INFO", "DEBUG", "TRACE"]))
    .optional()
    .describe("Lowest level that is logged. Default INFO."),
});

const budgetSchema = z
  .strictObject({
    minAvailable: integer(0).describe("Number of pods that must stay available during a node drain."),
    maxUnavailable: integer(0).describe(
      "Number of pods that may be unavailable during a node drain. An alternative to minAvailable.",
    ),
  })
  .partial();

const resourcesSchema = z.strictObject({
  cpu: z
    .strictObject({ min: intOrString(field.cpuQuantity), max: intOrString(field.cpuQuantity) })
    .partial()
    .describe("CPU request (min) and limit (max) of the container. Default 50m and 2."),
  memory: z
    .strictObject({ limit: size })
    .partial()
    .describe(
      "Memory of the container, used as both request and limit. The JVM heap is sized from it. Default: a request of 512Mi and a limit of 2Gi, for Spark's heap of 1g.",
    ),
  storage: z
    .strictObject({ capacity: size, storageClass: objectName })
    .partial()
    .describe(
      "Capacity and storage class of the PersistentVolumeClaim. Overrides config.size and config.storageClass.",
    ),
});

const loggingSchema = z.strictObject({
  loggers: z
    .record(matching(/^[\w.$-]+$/, "is not a logger's name", z.string()), level)
    .describe("Log levels by logger name. Use root for the root logger."),
  console: level.describe("Logging to the container's console."),
  file: level.describe("Logging to a rolling file in the pod. Without this block, no file is written."),
});

const rollingFiles = integer(1).describe(
  "Turns on compaction, which discards events, and leaves this many of each application's event log files whole.",
);

const historySchema = z.strictObject({
  fsCleaner: z
    .strictObject({
      enabled: flag.describe("Whether the cleaner runs. Default true."),
      maxNum: integer(1).describe(
        "Maximum number of event logs to keep. Default: no limit if maxAge is set, or else 50.",
      ),
      maxAge: matching(/^\d+(ms|s|m|min|h|d)?$/i, "is not an age: write one such as 12h or 7d").describe(
        "Age after which an event log is deleted. Default: no limit if maxNum is set, or else 7d.",
      ),
    })
    .partial()
    .describe("Deletes old event logs. Without this block nothing is deleted."),
  fsEventLogRollingMaxFiles: rollingFiles,
  fsEnentLogRollingMaxFiles: rollingFiles.describe("The earlier spelling of fsEventLogRollingMaxFiles."),
});

const eventLogSchema = z.strictObject({
  dir: shortText.describe(
    "Event log directory: a path on the volume or in the bucket, or a full URI. Default /tmp/spark-events.",
  ),
  mountMode: oneOf("pvc", "s3").describe(
    "Whether a path in dir is on a volume (pvc) or in the bucket (s3). Default pvc.",
  ),
  enabled: flag.describe("Make the applications in the server's namespace write their event logs here. Default false."),
  namespaces: z
    .array(field.dnsLabel)
    .describe("Additional job namespaces to collect event logs from. Cannot be used with a volume."),
  existingClaim: objectName.describe("An existing PersistentVolumeClaim to use instead of creating one."),
  accessModes: z
    .array(oneOf("ReadWriteOnce", "ReadWriteMany"))
    .describe(
      "Access modes of the PersistentVolumeClaim that is created. Default ReadWriteOnce; drivers on other nodes need ReadWriteMany.",
    ),
  keepClaim: flag.describe(
    "Keep the created PersistentVolumeClaim, and the logs on it, when the server is deleted. Default true.",
  ),
});

const configSchema = z
  .strictObject({
    affinity: kubernetesType<k8s.V1Affinity>().describe("The pods' Affinity."),
    nodeSelector: field.labelMap.describe("Node selector of the pods."),
    tolerations: z.array(kubernetesType<k8s.V1Toleration>()).describe("The pods' tolerations."),
    podDisruptionBudget: budgetSchema.describe("A separate PodDisruptionBudget for each role group."),
    gracefulShutdownTimeout: matching(DURATION, "is not a duration: write one such as 30s or 1m30s").describe(
      "How long a pod may take to stop.",
    ),
    storageClass: objectName.describe("Storage class of the PersistentVolumeClaim."),
    size: size.describe("Size of the PersistentVolumeClaim. Default 10Gi."),
    resources: resourcesSchema.partial().describe("CPU, memory and storage of the server."),
    logging: z
      .strictObject({ sparkHistory: loggingSchema.partial().optional() })
      .describe("Logging of the history server process itself."),
    history: historySchema
      .partial()
      .describe("Cleaning and compaction of event logs. Each happens only if its own key is set."),
    eventLog: eventLogSchema
      .partial()
      .describe("Where event logs are stored, and which applications write them there."),
  })
  .partial();

const containerLists: Shape = [{ env: [{}], ports: [{}], volumeMounts: [{}], volumeDevices: [{}] }];

const podPatch = shapedType<k8s.V1PodTemplateSpec>(
  {
    metadata: { labels: {}, annotations: {} },
    spec: { containers: containerLists, initContainers: containerLists, volumes: [{}], imagePullSecrets: [{}] },
  },
  { isPatch: true },
);

const sharedFields = {
  config: configSchema.describe(
    "Settings of the server. A role group's are merged over those in sparkHistory.config, field by field.",
  ),
  commandArgsOverrides: field.textList.describe("Replaces the container's whole command."),
  envOverrides: field.settingsMap.describe("Environment variables of the container."),
  configOverrides: z
    .strictObject({ "spark-defaults.conf": field.settingsMap.optional() })
    .describe("Spark properties of the server, which override those from any other field."),
  podOverride: podPatch.describe(
    "A strategic merge patch of the pod template. The server's container is named spark-history.",
  ),
};

const groupSchema = z
  .strictObject({ replicas: integer(0, 100).describe("Number of pods in the role group. Default 1."), ...sharedFields })
  .partial();

export const roleSchema = z
  .strictObject({
    ...sharedFields,
    podDisruptionBudget: budgetSchema.describe(
      "One PodDisruptionBudget that covers all role groups without a budget of their own.",
    ),
    roleGroups: z
      .record(field.dnsLabel, groupSchema)
      .describe("Role groups by name, each of which gets a Deployment. Default: one group, named default."),
  })
  .partial();

export type HistoryConfig = z.output<typeof configSchema>;
export type GroupSpec = z.output<typeof groupSchema>;
export type Budget = z.output<typeof budgetSchema>;
