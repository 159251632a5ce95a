// The options that the stack passes on to the operator as they are. The stack's schema is built from these, and so is
// the type of the operator's settings.
import { z } from "zod";
import { dnsLabel, flag, integer, matching, objectName, oneOf, text, textMap } from "../fields";
import { labelSelectorSchema } from "../label-selector";

export const MAX_ENTRIES = 1000;
export const HEALTH_PORT = 8081;

function expandJobNamespaces(value: unknown): unknown {
  if (value === "all") return { selector: {} };
  if (typeof value === "string") return { names: value.split(",").map((name) => name.trim()) };
  return Array.isArray(value) ? { names: value } : value;
}

export const jobNamespacesSchema = z.preprocess(
  expandJobNamespaces,
  z
    .strictObject({
      names: z
        .array(dnsLabel)
        .max(MAX_ENTRIES)
        .overwrite((names) => [...new Set(names)])
        .default([])
        .describe("Job namespaces listed by name. Missing ones are created."),
      selector: labelSelectorSchema
        .optional()
        .describe("A label selector for additional job namespaces, with matchLabels and matchExpressions."),
    })
    .refine(({ names, selector }) => names.length > 0 || selector, 'is empty: list namespaces, or write "all"'),
);

/** The namespaces listed by name, and those that the selector matches. An empty selector matches all. */
export type JobNamespaces = z.output<typeof jobNamespacesSchema>;

export const accountSchema = z.strictObject({
  name: objectName,
  create: flag
    .default(true)
    .describe("Set to false if the service account already exists. It is bound to its role either way."),
  annotations: textMap.default({}).describe("Annotations of the service account, such as those for a cloud identity."),
});

export const sparkAccountSchema = accountSchema.extend({
  resizePods: flag
    .optional()
    .describe("Let drivers resize pods and read their metrics, as Spark's ExecutorResizePlugin does."),
});

export type AccountSettings = z.output<typeof sparkAccountSchema>;

const logCollectorSchema = z.strictObject({
  namespace: dnsLabel.describe("Namespace of the history server."),
  name: dnsLabel.describe("Name of the history server."),
  namespaces: z.array(dnsLabel).describe("Namespaces whose event logs the server may collect."),
  checksum: text
    .optional()
    .describe("Set by the stack for a server that it declares, to pin its jars and its log storage."),
});

/** Permission for one history server to collect the event logs of other namespaces. */
export type LogCollector = z.output<typeof logCollectorSchema>;

export const controllerOptionsSchema = z.strictObject({
  workers: integer(1, 256)
    .default(16)
    .describe(
      "Number of applications that are submitted at once. Running applications have a separate pool of the same size.",
    ),
  shard: dnsLabel
    .optional()
    .describe("Name of this shard, when several operators serve the same CRDs in different namespaces."),
  executorNetworkPolicies: flag
    .optional()
    .describe(
      "Give the executors of each job on Spark 4.2 or later the NetworkPolicy that spark-submit would. The operator gets the right to manage NetworkPolicies.",
    ),
  resyncSeconds: integer(1)
    .default(600)
    .describe("Longest time between relists, which recover from a lost watch event."),
  logCollectorNamespaces: z
    .array(dnsLabel)
    .default([])
    .describe(
      "Namespaces in which a history server created with kubectl may collect the event logs of other namespaces.",
    ),
  logCollectors: z
    .array(logCollectorSchema)
    .optional()
    .describe(
      "Single history servers that may collect the event logs of other namespaces. The stack adds those that it declares.",
    ),
  logLevel: oneOf("debug", "info", "warn", "error").default("info").describe("Lowest level that the operator logs."),
});

export type ControllerSettings = z.output<typeof controllerOptionsSchema>;

const podPort = integer(1024, 65_535).refine(
  (port) => port !== HEALTH_PORT,
  "is the port of the probes: choose another",
);

export const webhookServerSchema = z.strictObject({
  port: podPort
    .default(9443)
    .describe("The webhook's port on the operator's pods, which the API server must be able to reach."),
  resourceQuotaEnforcement: flag
    .default(false)
    .describe("Reject a new application that does not fit its namespace's ResourceQuota."),
});

export type WebhookSettings = z.output<typeof webhookServerSchema>;

const metricName = matching(/^([A-Za-z_][-\w]*)?$/, "cannot start a metric's name: use letters, digits and _");

export const metricsServerSchema = z.strictObject({
  port: podPort.default(8080).describe("Port on which metrics are served."),
  path: matching(/^\/[-\w/]*$/, "is not a path: write one such as /metrics")
    .default("/metrics")
    .describe("URL path at which metrics are served."),
  prefix: metricName.default("").describe("A prefix for the metric names that start with spark_."),
  labels: z
    .array(matching(/^[A-Za-z][-\w./]*$/, "is not a label's name"))
    .max(20)
    .default(["app_type"])
    .describe(
      "Labels of applications to copy to their metrics. The entry `namespace` adds the application's namespace.",
    ),
});

export type MetricsSettings = z.output<typeof metricsServerSchema>;
