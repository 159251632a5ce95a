// Two features of Spark 4.2 need rights that a stack grants only on request.
import type { OperatorSettings } from "../../api/install/settings";
import { problem, type Problem } from "../../api/problem";
import type { Submission } from "./build-submission";
import { EXCLUDED_STEPS, NETWORK_POLICY_STEP } from "./feature-steps";

export type GrantedRights = Pick<OperatorSettings, "executorNetworkPolicies" | "sparkAccount">;

/** Leaves out what the operator may not create, and warns of each feature that will not work. */
export function withinRights(submission: Submission, rights: GrantedRights): Submission {
  const { networkPolicy, resizesExecutors } = submission;
  const warnings: Problem[] = [...submission.warnings];
  if (networkPolicy && !rights.executorNetworkPolicies) {
    const remedy = `set operator.executorNetworkPolicies to true in the stack, or ${EXCLUDED_STEPS} to ${NETWORK_POLICY_STEP}`;
    const message = `is 4.2 or later, but the executors get no NetworkPolicy from this install: ${remedy}`;
    warnings.push(problem("spec.sparkVersion", undefined, message));
  }
  if (resizesExecutors && !rights.sparkAccount.resizePods) {
    const remedy = "set serviceAccounts.spark.resizePods to true in the stack";
    const message = `has ExecutorResizePlugin, but the Spark Role may neither resize pods nor read their metrics: ${remedy}`;
    warnings.push(problem("spark.plugins", undefined, message));
  }
  return { ...submission, networkPolicy: rights.executorNetworkPolicies ? networkPolicy : undefined, warnings };
}
