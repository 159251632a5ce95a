import { z } from "zod";
import { dnsLabel, flag, integer } from "../fields";
import { driverSchema } from "../spark-application/role";
import { applicationSpecSchema } from "../spark-application/spec";

/** The webhook writes these sizes into every spec, so a stack default for them would never take effect. */
const SIZE = /^spark\.((driver|executor)\.(cores|memory)|executor\.instances)$/;

const roleSchema = driverSchema.pick({
  serviceAccount: true,
  labels: true,
  annotations: true,
  nodeSelector: true,
  tolerations: true,
  affinity: true,
  priorityClassName: true,
  schedulerName: true,
  podSecurityContext: true,
  securityContext: true,
  env: true,
  volumeMounts: true,
});

export const defaultsSchema = applicationSpecSchema
  .pick({
    image: true,
    sparkVersion: true,
    imagePullPolicy: true,
    imagePullSecrets: true,
    sparkConf: true,
    hadoopConf: true,
    sparkConfFrom: true,
    hadoopConfFrom: true,
    nodeSelector: true,
    batchScheduler: true,
    batchSchedulerOptions: true,
    startDeadlineSeconds: true,
    executorStartDeadlineSeconds: true,
    runDeadlineSeconds: true,
    lostNodeDeadlineSeconds: true,
    stallSeconds: true,
    failOnStall: true,
    quotaWaitSeconds: true,
    driverPodDisruptionBudget: true,
    decommissionExecutors: true,
    volumes: true,
    deps: true,
  })
  .extend({
    restartPolicy: z
      .strictObject({
        onDisruptionRetries: integer(0)
          .optional()
          .describe("For applications with OnFailure. One whose onFailureRetries is higher gets that many."),
      })
      .optional()
      .describe("How often to run an application again after a disruption."),
    timeToLiveSeconds: integer(1)
      .optional()
      .describe(
        "Delete an application this long after it ends, unless a stack, a schedule, Argo CD or Flux manages it.",
      ),
    restricted: flag
      .optional()
      .describe("Give every pod and container what the restricted Pod Security Standard requires."),
    env: roleSchema.shape.env.describe("Environment variables of the driver and the executors, each an EnvVar."),
    volumeMounts: roleSchema.shape.volumeMounts.describe("Where the driver and the executors mount `volumes`."),
    driver: roleSchema.optional(),
    executor: roleSchema.optional(),
  })
  .superRefine(({ sparkConf = {} }, context) => {
    for (const key of Object.keys(sparkConf).filter((each) => SIZE.test(each))) {
      context.addIssue({
        code: "custom",
        path: ["sparkConf", key],
        input: sparkConf[key],
        message: "must be set by each application: remove it",
      });
    }
  });

export const applicationDefaultsSchema = z.strictObject({
  all: defaultsSchema.optional().describe("Defaults for applications in every job namespace."),
  namespaces: z
    .record(dnsLabel, defaultsSchema)
    .optional()
    .describe("Defaults by namespace, which are merged over `all`."),
});

export type Defaults = z.output<typeof defaultsSchema>;
export type ApplicationDefaults = z.output<typeof applicationDefaultsSchema>;
