import { FATAL_EXIT_CODE, type WantedUser } from "../../operator/api/install/keystone-contract";
import { bundleScript } from "../bundle/bundle";
import { hyphenate, keystoneNames, type KeystoneUserConfig } from "../config/keystone-user-schema";
import type { SetupJobConfig } from "../config/setup-job-schema";
import { SCRIPT_PATH } from "./setup-pod";

/** Returns the set-up Job that creates or updates a Keystone user. */
export function keystoneUserJob(entryName: string, config: KeystoneUserConfig): { name: string; spec: SetupJobConfig } {
  const { service, user, job } = keystoneNames(entryName, config);
  const {
    service: typedService,
    user: typedUser,
    roles,
    adminSecret = `${hyphenate(service)}-keystone-admin`,
    userSecret = `${hyphenate(user)}-keystone-user`,
    ...options
  } = config;
  const wanted: WantedUser = { service, user, roles: [...new Set(roles)].sort(), adminSecret, userSecret };
  return {
    name: job,
    spec: {
      ...options,
      script: bundleScript("keystone-user"),
      command: ["node", SCRIPT_PATH],
      // `$` is escaped, or Kubernetes would replace $(NAME) with an environment variable such as a password.
      args: [JSON.stringify(wanted).replaceAll("$", "\\u0024")],
      env: [],
      envFrom: [
        { prefix: "ADMIN_", secretRef: { name: adminSecret } },
        { prefix: "USER_", secretRef: { name: userSecret } },
      ],
      restartPolicy: "Never",
      fatalExitCodes: [FATAL_EXIT_CODE],
    },
  };
}
