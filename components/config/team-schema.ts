import { z } from "zod";
import { dnsLabel, limited, numericText, oneOf, optionalFeature, textList } from "../../operator/api/fields";
import { defaultsSchema } from "../../operator/api/install/application-defaults";
import { MAX_ENTRIES } from "../../operator/api/install/options";
import { BAD_CPU_QUANTITY, isCpuQuantity, isLabelKey } from "../../operator/api/kubernetes-syntax";
import { parseMebibytes } from "../../operator/api/memory";

/** From the weakest to the strictest. */
export const POD_SECURITY_LEVELS = ["privileged", "baseline", "restricted"] as const;
export type PodSecurityLevel = (typeof POD_SECURITY_LEVELS)[number];

const peopleSchema = z.strictObject({
  users: textList.optional().describe("Kubernetes user names."),
  groups: textList.optional().describe("Kubernetes group names."),
});

export type People = z.output<typeof peopleSchema>;

export const membersSchema = z.strictObject({
  viewers: peopleSchema.optional().describe("Who may see the namespace's jobs, pods, logs and Events."),
  editors: peopleSchema
    .optional()
    .describe("Who may also create and change jobs, and so run a pod as any service account of the namespace."),
});

export type Members = z.output<typeof membersSchema>;

/** The names that a ResourceQuota takes without a slash, and `storage`, which is short for `requests.storage`. */
const PLAIN_RESOURCE =
  /^(((requests|limits)\.)?(cpu|memory|ephemeral-storage)|(requests\.)?(storage|hugepages-\w+)|pods|services(\.loadbalancers|\.nodeports)?|configmaps|secrets|persistentvolumeclaims|replicationcontrollers|resourcequotas)$/;

export const isSized = (resource: string): boolean =>
  /(^|\.)(memory|(ephemeral-)?storage|hugepages-\w+)$/.test(resource);

/** Returns the name under which a ResourceQuota limits a resource. It would ignore a bare `nvidia.com/gpu`. */
export function quotaNameOf(resource: string): string {
  const isRequest = /^(cpu|memory|storage|ephemeral-storage|hugepages-\w+)$/.test(resource);
  const isExtended = resource.includes("/") && !/^(count\/|requests\.)|\.k8s\.io\//.test(resource);
  return isRequest || isExtended ? `requests.${resource}` : resource;
}

function nameProblem(resource: string): string | undefined {
  if (/^limits\..*\//.test(resource)) return "would be ignored by Kubernetes: remove limits. from its name";
  if (PLAIN_RESOURCE.test(resource) || (resource.includes("/") && isLabelKey(resource))) return undefined;
  return `is given for ${resource}, which no quota limits: use cpu, memory, pods, storage, nvidia.com/gpu, or another name of a ResourceQuota`;
}

function amountProblem(resource: string, amount: string): string | undefined {
  if (/^((requests|limits)\.)?cpu$/.test(resource)) return isCpuQuantity(amount) ? undefined : BAD_CPU_QUANTITY;
  if (!isSized(resource)) return /^\d{1,15}$/.test(amount) ? undefined : "is not a count: write a whole number";
  // Without a unit, Spark would read mebibytes and Kubernetes bytes, and whoever wrote it probably meant neither.
  const isSize = /[a-z]$/i.test(amount) && parseMebibytes(amount) !== undefined;
  return isSize || amount === "0" ? undefined : "is not a size: write a number and a unit, such as 160Gi";
}

const quotaSchema = z.record(z.string(), limited(numericText)).superRefine((quota, context) => {
  const seen = new Map<string, string>();
  for (const [resource, input] of Object.entries(quota)) {
    const twin = seen.get(quotaNameOf(resource));
    const message = twin
      ? `limits the same as ${twin}: keep one of the two`
      : (nameProblem(resource) ?? amountProblem(resource, input));
    if (message) context.addIssue({ code: "custom", path: [resource], input, message });
    seen.set(quotaNameOf(resource), resource);
  }
});

export const teamSchema = membersSchema.extend({
  quota: quotaSchema
    .optional()
    .describe(
      "What the namespace may use at once: `cpu`, `memory`, `pods`, `storage`, or any other name of a ResourceQuota.",
    ),
  podSecurity: oneOf(...POD_SECURITY_LEVELS)
    .optional()
    .describe("The Pod Security level that the namespace enforces. With `restricted`, jobs get what it requires."),
  applicationDefaults: defaultsSchema
    .optional()
    .describe("Defaults for the team's applications, which are merged over `applicationDefaults.all`."),
});

export type Team = z.output<typeof teamSchema>;

/** A bare name is a team with no settings, and `false` leaves out a team of the `defaults` file. */
export function teamsSchema<Entry extends Team>(
  team: z.ZodType<Entry>,
): z.ZodOptional<z.ZodType<Record<string, Entry>>> {
  const teams = z
    .record(dnsLabel, optionalFeature(team))
    .overwrite((all) => Object.fromEntries(Object.entries(all).filter(([, each]) => each)))
    .refine((all) => Object.keys(all).length <= MAX_ENTRIES, `has more than ${MAX_ENTRIES} entries: split the stack`);
  return (teams as z.ZodType<Record<string, Entry>>)
    .optional()
    .describe("Teams by the name of their namespace, which becomes a job namespace.");
}
