import { z } from "zod";
import { dnsLabel, flag, integer, labelMap, objectName, text, textList, textMap } from "../../operator/api/fields";
import { historyServerSpecSchema } from "../../operator/api/history-server/kind";
import { uiSettingsSchema } from "../../operator/api/routing";
import { applicationSpecSchema } from "../../operator/api/spark-application/spec";
import { connectSpecSchema } from "../../operator/api/spark-connect/kind";
import { routeSpecSchema } from "../../operator/build/routes/declared-route";
import { keystoneUserSpecSchema } from "./keystone-user-schema";
import { MAX_ENTRIES, platformSchema } from "./platform-schema";
import { setupJobSpecSchema } from "./setup-job-schema";

function mapByName<Value extends z.ZodType>(value: Value): z.ZodType<Record<string, z.output<Value>>> {
  return z
    .record(dnsLabel, value)
    .refine((map) => Object.keys(map).length <= MAX_ENTRIES, `has more than ${MAX_ENTRIES} entries: split the stack`)
    .default({});
}

const clusterSchema = z
  .strictObject(
    {
      context: text.optional().describe("A context of the kubeconfig where Pulumi runs, or of `kubeconfig`."),
      kubeconfig: text.optional().describe("The content of a kubeconfig. Set it with --secret."),
      id: text.optional().describe("The UID of `idNamespace`. Nothing is changed in a cluster where it differs."),
      idNamespace: dnsLabel.optional().describe("A namespace that lives as long as the cluster. Default kube-system."),
    },
    {
      error: ({ code }) =>
        code === "invalid_type"
          ? "must name the cluster: run `pulumi config set --path cluster.context NAME`"
          : undefined,
    },
  )
  .refine(({ context, kubeconfig }) => context || kubeconfig, "needs a context or a kubeconfig");

const entryNamespace = dnsLabel.optional().describe("Default: the first job namespace that is listed by name.");

const uiSchema = uiSettingsSchema.extend({
  routes: mapByName(routeSpecSchema.extend({ namespace: entryNamespace })).describe(
    "Stable URLs for drivers, by name.",
  ),
});

const historyServerSchema = z.strictObject({
  namespace: entryNamespace,
  timeoutSeconds: integer(1).default(600).describe("How long `pulumi up` waits for its pods."),
  spec: historyServerSpecSchema.describe("The spec of the SparkHistoryServer."),
});

const applicationSchema = z.strictObject({
  namespace: entryNamespace,
  labels: labelMap.optional().describe("Labels of the SparkApplication."),
  annotations: textMap.optional().describe("Its annotations."),
  wait: flag.default(false).describe("Make `pulumi up` wait for the job's end, and fail with it."),
  timeoutSeconds: integer(1).default(3600).describe("How long to wait."),
  spec: applicationSpecSchema.describe("The spec of the SparkApplication."),
});

const setupEntryShape = {
  namespace: entryNamespace,
  timeoutSeconds: integer(1).default(600).describe("How long `pulumi up` waits for the Job."),
};

const connectServerSchema = z.strictObject({
  namespace: entryNamespace,
  labels: labelMap.optional().describe("Labels of the SparkConnect, and so of its pods."),
  spec: connectSpecSchema.describe("The spec of the SparkConnect."),
});

const previewIdentitySchema = z.strictObject({
  users: textList
    .default([])
    .describe("Kubernetes users who may preview, beside the service account spark-operator-preview."),
  groups: textList.default([]).describe("Groups, likewise."),
  secrets: z
    .array(objectName)
    .default([])
    .describe("Secrets that referenced S3Buckets name. Others are found unaided."),
});

export const stackConfigSchema = z.strictObject({
  cluster: clusterSchema.describe("The stack's cluster. The current kubeconfig context is never assumed."),
  defaults: text
    .optional()
    .describe("A YAML file of keys that several stacks share. The stack's own are merged over them."),
  ...platformSchema.shape,
  ui: uiSchema.prefault({ routes: {} }),
  historyServers: mapByName(historyServerSchema).describe("History servers, by name."),
  connectServers: mapByName(connectServerSchema).describe("Spark Connect servers, by name."),
  applications: mapByName(applicationSchema).describe("Jobs that the stack submits, by name."),
  setupJobs: mapByName(setupJobSpecSchema.safeExtend(setupEntryShape)).describe("One-off Jobs, by name."),
  keystoneUsers: mapByName(keystoneUserSpecSchema.extend(setupEntryShape)).describe("OpenStack users, by service."),
  previewIdentity: previewIdentitySchema.optional().describe("Make a read-only identity that is enough for previews."),
});

export type StackConfig = z.output<typeof stackConfigSchema>;
