/** The programs that run in the cluster: each one's entry point, and the path of its bundle under dist/. */
export const PROGRAMS = {
  operator: { entry: "operator/main.ts", output: "operator.js" },
  "issue-webhook-certificate": {
    entry: "operator/setup/issue-webhook-certificate.ts",
    output: "scripts/issue-webhook-certificate.js",
  },
  "keystone-user": { entry: "operator/setup/keystone-user.ts", output: "scripts/keystone-user.js" },
  "wait-for": { entry: "operator/setup/wait-for.ts", output: "scripts/wait-for.js" },
} as const;

export type ProgramName = keyof typeof PROGRAMS;
