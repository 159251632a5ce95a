import type { V1Volume } from "@kubernetes/client-node";
import { z } from "zod";
import { conditionSchema } from "../condition";
import type { CustomKind } from "../crd";
import { flag, kubernetesType, matching, objectName, oneOf, pullPolicy, text, textMap } from "../fields";
import type { Prefixed } from "../group-prefix";
import type { Kind, StoredMeta } from "../kinds";
import { gatewaySchema, ingressTlsSchema } from "../routing";
import { roleSchema } from "./role";
import { s3Schema } from "./s3";

const imageSchema = z.strictObject({
  repository: text.describe("An image with Spark at SPARK_HOME. Default apache/spark."),
  tag: text.describe("Default 4.1.2."),
  pullPolicy: pullPolicy.describe("Default IfNotPresent."),
});

const ingressSchema = z.strictObject({
  enabled: flag.describe("Default true."),
  host: text.describe("Host, with a scheme and a port if need be. Default spark-history-server.example.com."),
  path: text.describe("A subpath to serve under."),
  tls: ingressTlsSchema.describe("TLS of the Ingress."),
  annotations: textMap.describe("In place of the stack's defaults."),
  className: objectName.describe("An ingress class, in place of the stack's class or Gateway."),
  gateway: gatewaySchema.describe("A Gateway, likewise."),
});

const extraJarsSchema = z.strictObject({
  urls: z
    .array(matching(/^https?:\/\/\S+\.jar$/, "is not the http or https URL of a jar"))
    .describe("Jars that each pod downloads as it starts."),
  volume: kubernetesType<Omit<V1Volume, "name">>().describe("The source of a volume with jars at its root."),
});

const clusterConfigSchema = z.strictObject({
  listenerClass: oneOf("cluster-internal", "external-unstable", "external-stable").describe(
    "ClusterIP (the default), NodePort or LoadBalancer.",
  ),
  ingress: ingressSchema.partial().describe("The route. Without this block there is none."),
  s3Bucket: s3Schema.describe("The bucket for mountMode s3."),
  extraJars: extraJarsSchema.partial().describe("Connectors, for the server and for the drivers that log to it."),
  serviceAccountName: objectName.describe(
    "An existing service account for the pods, such as one with a cloud identity.",
  ),
});

const clusterOperationSchema = z.strictObject({
  stopped: flag.describe("Run no pods, and keep the data."),
  reconciliationPaused: flag.describe("Leave the server's objects as they are."),
});

export const historyServerSpecSchema = z.strictObject({
  image: imageSchema.partial().optional().describe("The server's image."),
  clusterConfig: clusterConfigSchema.partial().optional().describe("What all groups share."),
  clusterOperation: clusterOperationSchema.partial().optional().describe("Stopping and pausing."),
  sparkHistory: roleSchema.describe("The server's pods."),
});

const statusSchema = z
  .object({
    conditions: z.array(conditionSchema).describe("Ready, Available, Stopped, Paused and CollectingLogs."),
    observedGeneration: z.int().describe("The metadata.generation that this status describes."),
    managedBy: z.string().describe("Who writes the server's objects: pulumi or operator."),
    replicas: z.int().describe("Pods wanted, over all groups."),
    readyReplicas: z.int().describe("Pods ready."),
    url: z.string().describe("URL of the first group."),
    urls: z.array(z.object({ name: z.string(), url: z.string() })).describe("URL of each group."),
    preparedDirectory: z.string().describe("The log directory for jobs, once a pod has created it."),
  })
  .partial();

export type HistoryServerSpec = z.output<typeof historyServerSpecSchema>;
export type HistoryServerStatus = z.output<typeof statusSchema>;

export interface HistoryServer extends Prefixed {
  metadata: { name: string; namespace: string };
  spec: HistoryServerSpec;
}

export interface StoredHistoryServer extends HistoryServer {
  metadata: StoredMeta;
  status?: HistoryServerStatus;
}

export const SPARK_HISTORY_SERVER: Kind<StoredHistoryServer> & CustomKind = {
  apiVersion: "spark.zncdata.dev/v1alpha1",
  kind: "SparkHistoryServer",
  plural: "sparkhistoryservers",
  description: "A Spark history server, and the place where jobs leave their event logs for it.",
  spec: historyServerSpecSchema,
  status: statusSchema,
  columns: [
    { name: "Ready", type: "string", jsonPath: '.status.conditions[?(@.type=="Ready")].status' },
    { name: "Reason", type: "string", jsonPath: '.status.conditions[?(@.type=="Ready")].reason' },
    { name: "Replicas", type: "integer", jsonPath: ".status.readyReplicas" },
    { name: "Managed-By", type: "string", jsonPath: ".status.managedBy" },
    { name: "URL", type: "string", jsonPath: ".status.url" },
  ],
};
