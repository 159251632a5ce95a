import { describeProblem, problem } from "../../operator/api/problem";
import { WARNING_PREFIX } from "../config/parse-stack-config";
import type { PlatformConfig } from "../config/platform-schema";

/** Both figures are measured by the benchmark's part `namespaces`. */
export const MAX_LISTED_NAMESPACES = 100;
export const WATCHES_PER_NAMESPACE = 19;

/** The limit gives only a warning, because stacks above it have been deployed and must keep working. */
export function namespaceLimitWarnings(
  { names, selector }: PlatformConfig["jobNamespaces"],
  key = "jobNamespaces",
): string[] {
  // With a selector, the operator watches the whole cluster once, however many names are listed beside it.
  if (selector || names.length <= MAX_LISTED_NAMESPACES) return [];
  const message =
    `lists ${names.length} namespaces, more than the limit of ${MAX_LISTED_NAMESPACES}, and the operator keeps up to ` +
    `${WATCHES_PER_NAMESPACE} connections to the API server for each: use jobNamespaces.selector, or split the list ` +
    "between stacks with operator.shard";
  return [WARNING_PREFIX + describeProblem(problem(key, undefined, message))];
}
