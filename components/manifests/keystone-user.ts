import { FATAL_EXIT_CODE, type WantedUser } from "../../operator/api/install/keystone-contract";
import { parseInput } from "../../operator/api/invalid-input";
import { bundleScript } from "../bundle/bundle";
import { keystoneName, type KeystoneUserConfig } from "../config/keystone-user-schema";
import type { SetupJobConfig } from "../config/setup-job-schema";
import { SCRIPT_PATH } from "./setup-pod";

const hyphenated = (name: string): string => name.replaceAll("_", "-");

/** The set-up Job that makes sure of a Keystone user. */
export function keystoneUserJob(entryName: string, config: KeystoneUserConfig): { name: string; spec: SetupJobConfig } {
  const service = parseInput(keystoneName, config.service ?? entryName, { root: "service" });
  const {
    service: typedService,
    user = service,
    roles,
    adminSecret = `${hyphenated(service)}-keystone-admin`,
    userSecret = `${hyphenated(user)}-keystone-user`,
    ...options
  } = config;
  const wanted: WantedUser = { service, user, roles: [...new Set(roles)].sort(), adminSecret, userSecret };
  return {
    name: `${hyphenated(user)}-ks-user`,
    spec: {
      ...options,
      script: bundleScript("keystone-user"),
      command: ["node", SCRIPT_PATH],
      // Kubernetes would replace $(NAME) with a variable, such as a password.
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
