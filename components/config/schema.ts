import { z } from "zod";
import {
  dnsLabel,
  flag,
  integer,
  labelMap,
  objectName,
  optionalFeature,
  text,
  textList,
  textMap,
} from "../../operator/api/fields";
import { historyServerSpecSchema } from "../../operator/api/history-server/kind";
import { MAX_ENTRIES } from "../../operator/api/install/options";
import { uiSettingsSchema } from "../../operator/api/routing";
import { connectSpecSchema } from "../../operator/api/spark-connect/kind";
import { routeSpecSchema } from "../../operator/core/routes";
import { requirementsOption } from "./declared-requirements";
import { declaredScheduleSchema, declaredSpecSchema } from "./check-declared-application";
import { keystoneUserSpecSchema } from "./keystone-user-schema";
import { platformSchema } from "./platform-schema";
import { setupJobSpecSchema } from "./setup-job-schema";
import { teamSchema, teamsSchema } from "./team-schema";
import type { WithTeams } from "./teams";

function mapByName<Value extends z.ZodType>(value: Value): z.ZodType<Record<string, z.output<Value>>> {
  return z
    .record(dnsLabel, value)
    .refine((map) => Object.keys(map).length <= MAX_ENTRIES, `has more than ${MAX_ENTRIES} entries: split the stack`)
    .default({});
}

const clusterSchema = z
  .strictObject(
    {
      context: text
        .optional()
        .describe("The context to use, from `cluster.kubeconfig` or else from the kubeconfig where Pulumi runs."),
      kubeconfig: text.optional().describe("The content of a kubeconfig. Set it with --secret."),
      id: text
        .optional()
        .describe(
          "The UID of the namespace `idNamespace`. The stack changes nothing in a cluster where the UID differs.",
        ),
      idNamespace: dnsLabel
        .optional()
        .describe(
          "The namespace whose UID identifies the cluster. It must live as long as the cluster. Default kube-system.",
        ),
    },
    {
      error: ({ code }) =>
        code === "invalid_type"
          ? "must name the cluster: run `pulumi config set --path cluster.context NAME`"
          : undefined,
    },
  )
  .refine(({ context, kubeconfig }) => context || kubeconfig, "needs a context or a kubeconfig");

const entryNamespace = dnsLabel
  .optional()
  .describe("Namespace of the entry's objects. Default: the job namespace that was listed first at install.");

const uiSchema = uiSettingsSchema.extend({
  routes: mapByName(routeSpecSchema.extend({ namespace: entryNamespace })).describe(
    "Stable URLs for drivers, by name.",
  ),
});

const historyServerSchema = z.strictObject({
  namespace: entryNamespace,
  timeoutSeconds: integer(1).default(600).describe("How long `pulumi up` waits for the server's pods."),
  spec: historyServerSpecSchema.describe("The spec of the SparkHistoryServer."),
});

const code = text
  .optional()
  .describe(
    "A file or directory, relative to Pulumi.yaml, that travels with each run. `mainApplicationFile` is relative to it.",
  );

const applicationSchema = z.strictObject({
  namespace: entryNamespace,
  code,
  requirements: requirementsOption,
  labels: labelMap.optional().describe("Labels of the SparkApplication."),
  annotations: textMap.optional().describe("Annotations of the SparkApplication."),
  wait: flag
    .default(false)
    .describe("Make `pulumi up` wait for the application to finish, and fail if the application fails."),
  timeoutSeconds: integer(1)
    .default(3600)
    .describe("How long `pulumi up` waits for the application when `wait` is true."),
  spec: declaredSpecSchema.describe("The spec of the SparkApplication."),
});

const scheduleSchema = z.strictObject({
  namespace: entryNamespace,
  code,
  requirements: requirementsOption,
  labels: labelMap.optional().describe("Labels of the ScheduledSparkApplication, which its runs inherit."),
  annotations: textMap.optional().describe("Annotations of the ScheduledSparkApplication."),
  spec: declaredScheduleSchema.describe("The spec of the ScheduledSparkApplication."),
});

const setupEntryShape = {
  namespace: entryNamespace,
  timeoutSeconds: integer(1).default(600).describe("How long `pulumi up` waits for the Job."),
};

const connectServerSchema = z.strictObject({
  namespace: entryNamespace,
  labels: labelMap.optional().describe("Labels of the SparkConnect, which its pods inherit."),
  spec: connectSpecSchema.describe("The spec of the SparkConnect."),
});

const stackTeamSchema = teamSchema.extend({
  historyServer: dnsLabel
    .optional()
    .describe(
      "The entry of `historyServers` that collects the team's event logs. Teams that share one can read each other's logs.",
    ),
});

const previewIdentitySchema = z.strictObject({
  users: textList
    .default([])
    .describe("Kubernetes users who may run previews, in addition to the service account spark-operator-preview."),
  groups: textList.default([]).describe("Kubernetes groups whose members may run previews."),
  secrets: z
    .array(objectName)
    .default([])
    .describe(
      "Secrets that previews may read for history servers that refer to an S3Bucket. Other servers' Secrets are found automatically.",
    ),
  runRecords: flag
    .optional()
    .describe(
      "Let previews read run records, and so logs, in every listed job namespace, to count those that a change deletes. Default: only where the stack has jobs or schedules.",
    ),
});

export const stackConfigSchema = z.strictObject({
  cluster: clusterSchema.describe("The stack's cluster. The current kubeconfig context is never assumed."),
  defaults: text
    .optional()
    .describe("Path of a YAML file with config that several stacks share. The stack's own keys are merged over it."),
  ...platformSchema.shape,
  teams: teamsSchema(stackTeamSchema),
  ui: uiSchema.prefault({ routes: {} }),
  historyServers: mapByName(historyServerSchema).describe("History servers, by name."),
  connectServers: mapByName(connectServerSchema).describe("Spark Connect servers, by name."),
  applications: mapByName(applicationSchema).describe("SparkApplications that the stack submits, by name."),
  schedules: mapByName(scheduleSchema).describe("ScheduledSparkApplications, by name."),
  setupJobs: mapByName(setupJobSpecSchema.safeExtend(setupEntryShape)).describe("One-off Kubernetes Jobs, by name."),
  keystoneUsers: mapByName(keystoneUserSpecSchema.extend(setupEntryShape)).describe("OpenStack users, by service."),
  previewIdentity: optionalFeature(previewIdentitySchema).describe(
    "Create a read-only identity with enough permissions to run previews.",
  ),
});

export type StackConfig = z.output<typeof stackConfigSchema> & WithTeams;
