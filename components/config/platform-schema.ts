import { z } from "zod";
import * as field from "../../operator/api/fields";
import { applicationDefaultsSchema } from "../../operator/api/install/application-defaults";
import { portalSchema } from "../../operator/api/install/portal";
import { fastStartSchema } from "../../operator/api/install/fast-start";
import { ratesSchema, runRecordsSchema } from "../../operator/api/install/run-records";
import { OPERATOR_NAME, type AccountSettings } from "../../operator/api/install/settings";
import { labelSelectorSchema } from "../../operator/api/label-selector";
import { uiSettingsSchema } from "../../operator/api/routing";
import { SPARK_ROLE } from "../../operator/core/rbac/spark-account";
import { VOLCANO, YUNIKORN } from "../../operator/core/submission/gang-schedulers";
import { metricsSchema, operatorSchema, webhookSchema } from "./operator-schema";

const { dnsLabel, flag, labelMap, objectName, optionalFeature, switchable, text, textMap } = field;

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
        .describe("Job namespaces listed by name. Missing ones are created."),
      selector: labelSelectorSchema
        .optional()
        .describe("A label selector for additional job namespaces, with matchLabels and matchExpressions."),
    })
    .refine(({ names, selector }) => names.length > 0 || selector, 'is empty: list namespaces, or write "all"'),
);

function accountSchema(defaultName: string, extraKeys = {}): z.ZodType<AccountSettings> {
  return z
    .strictObject({
      name: objectName.default(defaultName).describe("Name of the service account."),
      create: flag
        .default(true)
        .describe("Set to false if the service account already exists. It is bound to its role either way."),
      annotations: textMap
        .default({})
        .describe("Annotations of the service account, such as those for a cloud identity."),
      ...extraKeys,
    })
    .prefault({});
}

const commonSchema = z.strictObject({
  imageRegistry: text.optional().describe("A mirror that replaces the registry of each image that the stack runs."),
  imagePullSecrets: z.array(objectName).default([]).describe("Pull secrets of the stack's pods."),
  labels: labelMap.default({}).describe("Labels of the stack's pods."),
  annotations: textMap.default({}).describe("Annotations of the stack's pods."),
  assignedUserIds: flag
    .optional()
    .describe("The cluster assigns each pod its user and groups, as OpenShift does, so the stack names none."),
});

const crdsSchema = z.strictObject({
  manage: flag.default(true).describe("Set to false if an admin applies the CRDs. The stack then only checks them."),
  groupPrefix: field
    .matching(
      /^[a-z]([-a-z0-9]{0,22}[a-z0-9])?$/,
      "is not a prefix: use at most 24 lower-case letters, digits and inner hyphens, a letter first",
    )
    .refine((prefix) => prefix !== "spark", "would give a group that is taken: choose another")
    .optional()
    .describe(
      "A prefix for the install's API groups, label keys and names, so that several installs can share a cluster.",
    ),
  keepOnDestroy: flag
    .default(true)
    .describe("Keep the CRDs on destroy. Deleting the CRDs kills all running applications."),
  s3: flag.default(false).describe("Install the kinds S3Bucket and S3Connection too."),
});

const networkPoliciesSchema = z.strictObject({
  from: z
    .array(dnsLabel)
    .min(1)
    .describe(
      "The namespaces of the ingress controller and of Prometheus. Only their pods and Spark's own can reach a UI.",
    ),
});

const peopleSchema = z.strictObject({
  users: field.textList.optional().describe("Kubernetes user names."),
  groups: field.textList.optional().describe("Kubernetes group names."),
});

export type People = z.output<typeof peopleSchema>;

const userRolesSchema = z.strictObject({
  aggregate: flag
    .optional()
    .describe(
      "Add the install's kinds to Kubernetes' roles view, edit and admin. Whoever can create a job can run a pod as any service account of its namespace. Default: as crds.manage.",
    ),
  namespaces: z
    .record(
      dnsLabel,
      z.strictObject({
        viewers: peopleSchema.optional().describe("Who may see the namespace's jobs, pods, logs and Events."),
        editors: peopleSchema
          .optional()
          .describe("Who may also create and change jobs, and so run a pod as any service account of the namespace."),
      }),
    )
    .optional()
    .describe("Viewers and editors by job namespace. They get plain Roles, which need no cluster-level right."),
});

/** The config of the install itself, without the entries that are declared on top of it. */
export const platformSchema = z.strictObject({
  namespace: dnsLabel.default(OPERATOR_NAME).describe("The namespace in which the operator runs."),
  jobNamespaces: jobNamespacesSchema
    .prefault(["default"])
    .describe('The namespaces in which applications run: a list, "all", or a map with names and selector.'),
  serviceAccounts: z
    .strictObject({
      operator: accountSchema(OPERATOR_NAME),
      spark: accountSchema(SPARK_ROLE, {
        resizePods: flag
          .optional()
          .describe("Let drivers resize pods and read their metrics, as Spark's ExecutorResizePlugin does."),
      }),
    })
    .prefault({ operator: {}, spark: {} }),
  common: commonSchema.prefault({}),
  crds: crdsSchema.prefault({}),
  operator: operatorSchema
    .refine(
      ({ priorityQuota, priorityClassName }) => !priorityQuota || priorityClassName,
      "has priorityQuota but no priorityClassName: set one",
    )
    .prefault({}),
  webhook: switchable(webhookSchema, { on: { enabled: true }, off: { enabled: false } }).prefault({}),
  metrics: switchable(metricsSchema, { on: { enabled: true }, off: { enabled: false } }).prefault({}),
  ui: uiSettingsSchema.prefault({}),
  portal: optionalFeature(portalSchema).describe(
    "One address for every job, with its live UI, its logs and its history.",
  ),
  batchSchedulers: z
    .array(objectName)
    .max(20)
    .default([VOLCANO, YUNIKORN, "kube-scheduler", "scheduler-plugins-scheduler"])
    .describe(
      "Schedulers that an application may name as its batchScheduler. Any other than volcano and yunikorn must run scheduler-plugins.",
    ),
  applicationDefaults: applicationDefaultsSchema
    .optional()
    .describe("Settings that applications get unless they set their own."),
  runRecords: switchable(z.union([runRecordsSchema, z.literal(false)], "is not a switch: write true, false or a map"), {
    on: {},
    off: false,
  })
    .optional()
    .describe("Keep a SparkRun for each ended attempt. Default: on, unless crds.manage is false."),
  fastStart: optionalFeature(fastStartSchema).describe("Start jobs from a class-data archive."),
  rates: optionalFeature(ratesSchema).describe("Prices, which add a cost to each run's usage."),
  userRoles: switchable(userRolesSchema, { on: { aggregate: true }, off: { aggregate: false } })
    .optional()
    .describe("Rights for the people who watch and run jobs."),
  connectClientNamespaces: z
    .union([z.array(dnsLabel).max(MAX_ENTRIES), z.literal("all")], 'is not a list of namespaces: write one, or "all"')
    .default([])
    .describe('Namespaces whose pods may use any Connect server, besides the server\'s own. "all" creates no policy.'),
  networkPolicies: optionalFeature(networkPoliciesSchema).describe(
    "Create NetworkPolicies that restrict traffic to the pods of applications, history servers and the operator.",
  ),
});

export type PlatformConfig = z.output<typeof platformSchema>;

/** Turns on the defaults that need cluster-level rights, if the stack has those, as it must to manage its CRDs. */
export function withClusterDefaults<Config extends PlatformConfig>(config: Config): Config {
  const { manage } = config.crds;
  return {
    ...config,
    runRecords: config.runRecords ?? (manage && runRecordsSchema.parse({})),
    userRoles: { ...config.userRoles, aggregate: config.userRoles?.aggregate ?? manage },
  };
}
