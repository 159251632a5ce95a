import type * as k8s from "@kubernetes/client-node";
import { z } from "zod";
import { DURATION } from "../duration";
import * as field from "../fields";

const { flag, integer, kubernetesType, matching, objectName, oneOf, text } = field;

/** The CRD must take `cpu: 1` as well as `cpu: 500m`, even with the webhook off. */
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
    .describe("Default INFO."),
});

const budgetSchema = z
  .strictObject({
    minAvailable: integer(0).describe("Pods that must stay up during a drain."),
    maxUnavailable: integer(0).describe("Or pods that may be down."),
  })
  .partial();

const resourcesSchema = z.strictObject({
  cpu: z
    .strictObject({ min: intOrString(field.cpuQuantity), max: intOrString(field.cpuQuantity) })
    .partial()
    .describe("Request and limit."),
  memory: z.strictObject({ limit: size }).partial().describe("Request and limit. The JVM's heap is sized from it."),
  storage: z
    .strictObject({ capacity: size, storageClass: objectName })
    .partial()
    .describe("Wins over size and storageClass."),
});

const loggingSchema = z.strictObject({
  loggers: z
    .record(matching(/^[\w.$-]+$/, "is not a logger's name", z.string()), level)
    .describe("By logger name, or root."),
  console: level.describe("The container's log."),
  file: level.describe("A rolling file in the pod. Without this block there is none."),
});

const rollingFiles = integer(1).describe("Event log files of an application to leave uncompacted. Default 20.");

const historySchema = z.strictObject({
  fsCleaner: z
    .strictObject({
      enabled: flag.describe("Default true."),
      maxNum: integer(1).describe("Most logs to keep. Default 50."),
      maxAge: matching(/^\d+(ms|s|m|min|h|d)?$/i, "is not an age: write one such as 12h or 7d").describe("Default 7d."),
    })
    .partial()
    .describe("Deletes old event logs. Without this block nothing is deleted."),
  fsEventLogRollingMaxFiles: rollingFiles,
  fsEnentLogRollingMaxFiles: rollingFiles.describe("The earlier spelling of fsEventLogRollingMaxFiles."),
});

const eventLogSchema = z.strictObject({
  dir: text.describe("A path on the volume or in the bucket, or a whole URI. Default /tmp/spark-events."),
  mountMode: oneOf("pvc", "s3").describe("Where a path lies. Default pvc."),
  enabled: flag.describe("Send the event logs of the namespace's applications here. Default false."),
  namespaces: z.array(field.dnsLabel).describe("Further job namespaces to collect from. Not for a volume."),
  existingClaim: objectName.describe("A claim to use, in place of a new one."),
  accessModes: z
    .array(oneOf("ReadWriteOnce", "ReadWriteMany"))
    .describe("Of the new claim. Default ReadWriteOnce; jobs on other nodes need ReadWriteMany."),
  keepClaim: flag.describe("Keep the new claim, and so the logs, when the server is deleted. Default true."),
});

const configSchema = z
  .strictObject({
    affinity: kubernetesType<k8s.V1Affinity>().describe("The pods' Affinity."),
    nodeSelector: field.labelMap.describe("Node labels for the pods."),
    tolerations: z.array(kubernetesType<k8s.V1Toleration>()).describe("The pods' tolerations."),
    podDisruptionBudget: budgetSchema.describe("A budget for each group on its own."),
    gracefulShutdownTimeout: matching(DURATION, "is not a duration: write one such as 30s or 1m30s").describe(
      "How long a pod may take to stop.",
    ),
    storageClass: objectName.describe("Class of the volume claim."),
    size: size.describe("Size of the volume claim. Default 10Gi."),
    resources: resourcesSchema.partial().describe("CPU, memory and storage."),
    logging: z.strictObject({ sparkHistory: loggingSchema.partial().optional() }).describe("The server's own log."),
    history: historySchema.partial().describe("Cleaning and compaction. Without this block neither happens."),
    eventLog: eventLogSchema.partial().describe("Where event logs lie, and whose."),
  })
  .partial();

const sharedFields = {
  config: configSchema.describe("Settings. A group's are merged over the role's, field by field."),
  commandArgsOverrides: field.textList.describe("Replaces the container's whole command."),
  envOverrides: field.settingsMap.describe("Variables of the container."),
  configOverrides: z
    .strictObject({ "spark-defaults.conf": field.settingsMap.optional() })
    .describe("Spark properties, which win over all others."),
  podOverride: kubernetesType<k8s.V1PodTemplateSpec>().describe(
    "A strategic merge patch of the pod. Its container is spark-history.",
  ),
};

const groupSchema = z.strictObject({ replicas: integer(0, 100).describe("Default 1."), ...sharedFields }).partial();

export const roleSchema = z
  .strictObject({
    ...sharedFields,
    podDisruptionBudget: budgetSchema.describe("One budget over all groups that have none of their own."),
    roleGroups: z.record(field.dnsLabel, groupSchema).describe("Each gets a Deployment. Default: one, named default."),
  })
  .partial();

export type HistoryConfig = z.output<typeof configSchema>;
export type GroupSpec = z.output<typeof groupSchema>;
export type Budget = z.output<typeof budgetSchema>;
