import { z } from "zod";
import { matching, objectName } from "../../operator/api/fields";
import { parseInput } from "../../operator/api/invalid-input";
import { jobOptions, type SetupJobSpec } from "./setup-job-schema";

/** The length limit leaves room for the suffix `-ks-user` in the Job's name. */
const keystoneName = matching(
  /^[a-z0-9]([-a-z0-9_]{0,53}[a-z0-9])?$/,
  "cannot name a Job: use at most 55 lower-case letters, digits and inner - or _",
);

function splitRoles(value: unknown): unknown {
  return typeof value === "string" ? value.split(",").map((role) => role.trim()) : value;
}

const role = matching(/^(?=.*\S).{1,255}$/, "is not a role's name: use 1 to 255 characters");

export const keystoneUserSpecSchema = z.strictObject({
  service: keystoneName.optional().describe("The service that the user is for. Default: the entry's name."),
  user: keystoneName
    .optional()
    .describe("Name of the user, unless its Secret has OS_USERNAME. The Job is named after it. Default: the service."),
  roles: z
    .preprocess(splitRoles, z.array(role).min(1, "is empty: name a role, such as member"))
    .default(["member"])
    .describe("The user's roles in its project, as a list or a comma-separated string. Missing roles are created."),
  adminSecret: objectName
    .optional()
    .describe("The Secret that holds an admin's OS_* keys. Default: SERVICE-keystone-admin."),
  userSecret: objectName
    .optional()
    .describe("The Secret that holds the user's OS_* keys. Default: USER-keystone-user."),
  ...jobOptions,
});

/** A Keystone user's spec with its defaults filled in. */
export type KeystoneUserConfig = z.output<typeof keystoneUserSpecSchema>;

export type KeystoneUserSpec = Pick<SetupJobSpec, keyof typeof jobOptions> &
  Pick<KeystoneUserConfig, "service" | "user" | "adminSecret" | "userSecret"> & { roles?: string | string[] };

/** Keystone allows underscores in names, and Kubernetes does not. */
export const hyphenate = (name: string): string => name.replaceAll("_", "-");

/**
 * Returns the names derived from an entry of `keystoneUsers`. Throws InvalidInput if they would not be valid for a Job.
 */
export function keystoneNames(
  entryName: string,
  config: KeystoneUserConfig,
): Record<"service" | "user" | "job", string> {
  const service = parseInput(keystoneName, config.service ?? entryName, { root: "service" });
  const user = config.user ?? service;
  return { service, user, job: `${hyphenate(user)}-ks-user` };
}
