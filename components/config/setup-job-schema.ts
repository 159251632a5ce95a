import { z } from "zod";
import * as field from "../../operator/api/fields";
import { envSource, envVar, securityContext, toleration } from "../../operator/api/kubernetes-types";

const { dnsLabel, integer, labelMap, matching, objectName, oneOf, text, textList, textMap } = field;

/** A ConfigMap holds 1 MiB, and ours holds the init container's script too. */
const MAX_SCRIPT_BYTES = 1_000_000;
const MAX_INT32 = 2 ** 31 - 1;

const scriptFromSchema = z
  .strictObject({
    configMap: objectName.optional().describe("The ConfigMap that holds the script."),
    secret: objectName.optional().describe("Or the Secret."),
    key: matching(/^[-\w.]+$/, "is not a key: use letters, digits, -, _ and .").describe("The script's key in it."),
  })
  .refine(({ configMap, secret }) => !configMap !== !secret, "needs either configMap or secret: give one of the two");

const waitForSchema = z.strictObject({
  services: z.array(dnsLabel).default([]).describe("Services of its namespace that must have a ready endpoint."),
  jobs: z.array(objectName).default([]).describe("Jobs of its namespace that must be complete."),
});

/** What every kind of set-up Job takes, whatever it runs. */
export const jobOptions = {
  labels: labelMap.default({}).describe("Further labels, for both the Job and its pods."),
  annotations: textMap.default({}).describe("Annotations of the Job."),
  serviceAccountAnnotations: textMap.default({}).describe("Annotations of its account, such as a cloud identity."),
  image: text.optional().describe("Default: `operator.nodeImage`."),
  imagePullPolicy: field.pullPolicy.default("IfNotPresent").describe("When the image is pulled."),
  backoffLimit: integer(0, MAX_INT32).default(1000).describe("How often a failure is tried again."),
  activeDeadlineSeconds: integer(1).optional().describe("The Job fails after this long, retries included."),
  nodeSelector: labelMap.optional().describe("Node labels for its pods."),
  tolerations: z.array(toleration).optional().describe("Their tolerations."),
  resources: field.containerResources.optional().describe("Requests and limits of each container."),
  podSecurityContext: securityContext.optional().describe("Merged over the default, which runs as user 65534."),
  securityContext: securityContext.optional().describe("Merged over the container's, whose root is read-only."),
  waitFor: waitForSchema.prefault({}).describe("What an init container waits for."),
  caSecret: objectName.optional().describe("A Secret whose `ca.crt` is mounted as /etc/setup/ca/ca.crt."),
  revision: text.optional().describe("Any text. Change it to run the Job again."),
};

export const setupJobSpecSchema = z
  .strictObject({
    script: text
      .refine((script) => script.trim() !== "", "is empty: write the script, or remove the key")
      .refine((script) => Buffer.byteLength(script) <= MAX_SCRIPT_BYTES, "is over 1 MB: put it in the image")
      .optional()
      .describe("The text of /opt/setup/script. Without a #! line or a `command`, /bin/sh runs it."),
    scriptFrom: scriptFromSchema
      .optional()
      .describe("Or where that file comes from. It needs a #! line or a `command`."),
    command: textList.min(1).optional().describe("Default: the script, or else the image's entry point."),
    args: textList.optional().describe("Its arguments."),
    env: z.array(envVar).default([]).describe("Environment variables, as in a pod."),
    envFrom: z.array(envSource).default([]).describe("Secrets and ConfigMaps of variables, as in a pod."),
    restartPolicy: oneOf("OnFailure", "Never").default("OnFailure").describe("With Never, each try is a new pod."),
    fatalExitCodes: z
      .array(integer(1, 255))
      .default([])
      .describe("Exit codes that fail the Job with no further try. They need restartPolicy Never."),
    ...jobOptions,
  })
  .superRefine((spec, context) => {
    const refuse = (key: keyof typeof spec, message: string): void =>
      context.addIssue({ code: "custom", path: [key], input: spec[key], message });
    if (spec.script && spec.scriptFrom) refuse("scriptFrom", "stands beside script: give one of the two");
    if (!(spec.script ?? spec.scriptFrom ?? spec.command ?? spec.image))
      refuse("script", "is required, unless scriptFrom, command or image says what to run");
    if (spec.fatalExitCodes.length > 0 && spec.restartPolicy !== "Never")
      refuse("restartPolicy", "rules out fatalExitCodes in Kubernetes: set it to Never");
  });

/** With defaults filled in. */
export type SetupJobConfig = z.output<typeof setupJobSpecSchema>;

export type SetupJobSpec = Partial<Omit<SetupJobConfig, "waitFor">> & { waitFor?: Partial<SetupJobConfig["waitFor"]> };
