// The config of the operator's pods, and of the webhook and the metrics that they serve.
import type * as k8s from "@pulumi/kubernetes";
import { z } from "zod";
import { resourcesWithDefaults } from "../../operator/api/container-resources";
import * as field from "../../operator/api/fields";
import { controllerOptionsSchema, metricsServerSchema, webhookServerSchema } from "../../operator/api/install/options";
import { certificateSchema } from "./certificate-schema";

const { flag, integer, kubernetesType, labelMap, objectName, oneOf, optionalFeature, text } = field;

export const operatorSchema = z.strictObject({
  nodeImage: text.default("node:24-slim").describe("A stock Node 24 image, on which the operator's bundle runs."),
  image: text.optional().describe("An operator image built from the Dockerfile, to use instead of the bundle."),
  replicas: integer(0, 9).default(1).describe("Number of operator pods. One is the leader, and all serve the webhook."),
  confine: flag
    .default(true)
    .describe(
      "With a selector or `all`, keep the operator from writing, and from reading Secrets and logs, outside job namespaces.",
    ),
  adoptFrom: text
    .optional()
    .describe("The stack, as PROJECT/STACK, whose operator this stack may take over. Set it after renaming a stack."),
  ...controllerOptionsSchema.shape,
  resources: resourcesWithDefaults({
    requests: { cpu: "100m", memory: "128Mi" },
    limits: { cpu: "2", memory: "512Mi" },
  }).describe("Requests and limits of the operator's container."),
  nodeSelector: labelMap.optional().describe("Node selector of the operator's pods."),
  tolerations: z
    .array(kubernetesType<k8s.types.input.core.v1.Toleration>())
    .optional()
    .describe("Tolerations of the operator's pods."),
  affinity: kubernetesType<k8s.types.input.core.v1.Affinity>().optional().describe("Affinity of the operator's pods."),
  priorityClassName: objectName.optional().describe("Priority class of the operator's pods."),
  priorityQuota: flag
    .optional()
    .describe("Create a ResourceQuota for priorityClassName. GKE admits a `system-` class only where there is one."),
});

export const webhookSchema = z.strictObject({
  enabled: flag
    .default(true)
    .describe("Run the admission webhook. Without it, an invalid application fails at submission instead of on apply."),
  ...webhookServerSchema.shape,
  failurePolicy: oneOf("Fail", "Ignore")
    .optional()
    .describe(
      "Whether a request fails or is admitted while no replica answers. Creating a pod that needs a patch always fails. Default Ignore with several replicas and no resourceQuotaEnforcement, and otherwise Fail.",
    ),
  // The default allows for the minute or so that a kubelet takes to update the certificate in a running pod.
  reachTimeoutSeconds: integer(1)
    .default(120)
    .describe("How long `pulumi up` waits for the API server to reach the webhook."),
  certificate: certificateSchema
    .prefault({})
    .describe("The webhook's serving certificate. By default, the stack issues it."),
});

const podMonitorSchema = z.strictObject({
  labels: labelMap.optional().describe("Labels of the PodMonitor, by which Prometheus selects it."),
  interval: text.optional().describe("How often Prometheus scrapes the operator."),
});

export const metricsSchema = z.strictObject({
  enabled: flag.default(true).describe("Serve Prometheus metrics."),
  ...metricsServerSchema.shape,
  podMonitor: optionalFeature(podMonitorSchema).describe(
    "Create a PodMonitor. The Prometheus operator's CRDs must be installed.",
  ),
});
