import type * as k8s from "@pulumi/kubernetes";
import { z } from "zod";
import * as field from "../../operator/api/fields";
import { applicationDefaultsSchema } from "../../operator/api/install/application-defaults";
import { HEALTH_PORT, OPERATOR_NAME, type AccountSettings } from "../../operator/api/install/settings";
import { labelSelectorSchema } from "../../operator/api/label-selector";
import { uiSettingsSchema } from "../../operator/api/routing";
import { SPARK_ROLE } from "../../operator/build/rbac/spark-account";
import { VOLCANO, YUNIKORN } from "../../operator/build/submission/gang-schedulers";
import { certificateSchema } from "./certificate-schema";

const { dnsLabel, flag, integer, kubernetesType, labelMap, objectName, oneOf, text, textMap } = field;

export const MAX_ENTRIES = 1000;

function expandJobNamespaces(value: unknown): unknown {
  if (value === "all") return { selector: {} };
  if (typeof value === "string") return { names: value.split(",").map((name) => name.trim()) };
  return Array.isArray(value) ? { names: value } : value;
}

const jobNamespacesSchema = z.preprocess(
  expandJobNamespaces,
  z
    .strictObject({
      names: z
        .array(dnsLabel)
        .max(MAX_ENTRIES)
        .overwrite((names) => [...new Set(names)])
        .default([])
        .describe("Namespaces by name. Missing ones are created."),
      selector: labelSelectorSchema.optional().describe("Further namespaces, by matchLabels and matchExpressions."),
    })
    .refine(({ names, selector }) => names.length > 0 || selector, 'is empty: list namespaces, or write "all"'),
);

function accountSchema(defaultName: string): z.ZodType<AccountSettings> {
  return z
    .strictObject({
      name: objectName.default(defaultName).describe("Name of the service account."),
      create: flag.default(true).describe("False for an account that exists already. It still gets its role."),
      annotations: textMap.default({}).describe("Its annotations, such as a cloud identity."),
    })
    .prefault({});
}

const commonSchema = z.strictObject({
  imageRegistry: text.optional().describe("A mirror that replaces the registry of each image that the stack runs."),
  imagePullSecrets: z.array(objectName).default([]).describe("Pull secrets of the stack's pods."),
  labels: labelMap.default({}).describe("Labels of the stack's pods."),
  annotations: textMap.default({}).describe("Annotations of the stack's pods."),
});

const crdsSchema = z.strictObject({
  manage: flag.default(true).describe("False where an admin applies the CRDs. The stack then only checks them."),
  groupPrefix: field
    .matching(
      /^[a-z]([-a-z0-9]{0,22}[a-z0-9])?$/,
      "is not a prefix: use at most 24 lower-case letters, digits and inner hyphens, a letter first",
    )
    .refine((prefix) => prefix !== "spark", "would give a group that is taken: choose another")
    .optional()
    .describe("Goes before the install's API groups, label keys and names, so that installs can share a cluster."),
  keepOnDestroy: flag.default(true).describe("Keep the CRDs on destroy. Deleting a CRD kills its running jobs."),
  s3: flag.default(false).describe("Install the kinds S3Bucket and S3Connection too."),
});

const operatorSchema = z.strictObject({
  nodeImage: text.default("node:24-slim").describe("A stock Node 24 image, on which the operator's bundle runs."),
  image: text.optional().describe("An image built from the Dockerfile, in place of the bundle."),
  replicas: integer(0, 9).default(1).describe("One replica leads, and all serve the webhook."),
  workers: integer(1, 256).default(16).describe("Jobs that are submitted at once. Running ones have as many again."),
  shard: dnsLabel
    .optional()
    .describe("Names one of several operators that serve the same CRDs in different namespaces."),
  resyncSeconds: integer(1)
    .default(600)
    .describe("Longest time between fresh lists, which make up for a lost watch event."),
  logCollectorNamespaces: z
    .array(dnsLabel)
    .default([])
    .describe("Namespaces whose kubectl-made history servers may collect the event logs of others."),
  logLevel: oneOf("debug", "info", "warn", "error").default("info").describe("Least level that is logged."),
  resources: field.containerResources
    .default({ requests: { cpu: "100m", memory: "128Mi" }, limits: { memory: "512Mi" } })
    .describe("Requests and limits of the operator's container."),
  nodeSelector: labelMap.optional().describe("Node labels for its pods."),
  tolerations: z.array(kubernetesType<k8s.types.input.core.v1.Toleration>()).optional().describe("Their tolerations."),
  affinity: kubernetesType<k8s.types.input.core.v1.Affinity>().optional().describe("Their affinity."),
  priorityClassName: objectName.optional().describe("Their priority class."),
});

const podPort = integer(1024, 65_535).refine(
  (port) => port !== HEALTH_PORT,
  "is the port of the probes: choose another",
);

const webhookSchema = z.strictObject({
  enabled: flag.default(true).describe("Without it, a bad application fails at submission and not on apply."),
  port: podPort.default(9443).describe("The pod's port, which the API server must be able to reach."),
  failurePolicy: oneOf("Fail", "Ignore")
    .default("Fail")
    .describe("What happens to an apply while no replica answers. A pod that needs a patch always fails."),
  resourceQuotaEnforcement: flag
    .default(false)
    .describe("Refuse a new application that its namespace's quota has no room for."),
  // Covers the minute or so that a kubelet takes to hand a running pod its new certificate.
  reachTimeoutSeconds: integer(1).default(120).describe("How long `pulumi up` waits for the API server to reach it."),
  certificate: certificateSchema.prefault({}).describe("Its certificate. By default the stack issues it."),
});

const metricName = field.matching(/^([A-Za-z_][-\w]*)?$/, "cannot start a metric's name: use letters, digits and _");

const metricsSchema = z.strictObject({
  enabled: flag.default(true).describe("Serve Prometheus metrics."),
  port: podPort.default(8080).describe("Their port."),
  path: field
    .matching(/^\/[-\w/]*$/, "is not a path: write one such as /metrics")
    .default("/metrics")
    .describe("Their path."),
  prefix: metricName.default("").describe("Put before the names that start with spark_."),
  labels: z
    .array(field.matching(/^[A-Za-z][-\w./]*$/, "is not a label's name"))
    .max(20)
    .default(["app_type"])
    .describe("Labels of applications to copy to their metrics. `namespace` gives the namespace."),
  podMonitor: z
    .strictObject({
      labels: labelMap.optional().describe("Its labels, by which Prometheus selects it."),
      interval: text.optional().describe("How often to scrape."),
    })
    .optional()
    .describe("Make a PodMonitor. The Prometheus operator's CRDs must be installed."),
});

const networkPoliciesSchema = z.strictObject({
  from: z
    .array(dnsLabel)
    .min(1)
    .describe("The namespaces of the ingress controller and of Prometheus. Only they and Spark's own pods reach a UI."),
});

/** The install itself, without what is declared on top of it. */
export const platformSchema = z.strictObject({
  namespace: dnsLabel.default(OPERATOR_NAME).describe("Where the operator runs."),
  jobNamespaces: jobNamespacesSchema.prefault(["default"]).describe('Where jobs run: a list, "all", or these keys.'),
  serviceAccounts: z
    .strictObject({ operator: accountSchema(OPERATOR_NAME), spark: accountSchema(SPARK_ROLE) })
    .prefault({ operator: {}, spark: {} }),
  common: commonSchema.prefault({}),
  crds: crdsSchema.prefault({}),
  operator: operatorSchema.prefault({}),
  webhook: webhookSchema.prefault({}),
  metrics: metricsSchema.prefault({}),
  ui: uiSettingsSchema.prefault({}),
  batchSchedulers: z
    .array(objectName)
    .max(20)
    .default([VOLCANO, YUNIKORN, "kube-scheduler", "scheduler-plugins-scheduler"])
    .describe("What a job may name as its batchScheduler. Any but the first two is one with scheduler-plugins."),
  applicationDefaults: applicationDefaultsSchema.optional().describe("What jobs get unless they say otherwise."),
  networkPolicies: networkPoliciesSchema
    .optional()
    .describe("Close the pods of jobs, history servers and the operator to others."),
});

export type PlatformConfig = z.output<typeof platformSchema>;
