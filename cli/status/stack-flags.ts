import { existsSync } from "node:fs";
import { refuse } from "../../operator/api/invalid-input";
import type { ClusterFlags } from "../jobs/user-cluster";
import { readStackFile } from "../render/stack-file";

export type InstallFlags = ClusterFlags & { readonly "operator-namespace"?: string; readonly stack?: string };

/** Fills in the flags that the file of `--stack` answers. */
export function withStack(flags: InstallFlags): InstallFlags {
  if (flags.stack === undefined) return flags;
  const path = `Pulumi.${flags.stack}.yaml`;
  if (!existsSync(path)) refuse("--stack", flags.stack, `has no file ${path} here: check the name, and the folder`);
  const { config, context } = readStackFile(path);
  // The current context may well be another stack's.
  if (!context && !flags.context) refuse(path, undefined, "names no context of your kubeconfig: give --context");
  return { context, "group-prefix": config.crds.groupPrefix, "operator-namespace": config.namespace, ...flags };
}
