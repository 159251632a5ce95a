// Feature steps are classes that spark-submit runs. The operator has no JVM, but has equivalents of two of them.
import { mentioning, type Message } from "../../api/problem";
import type { Role } from "../../api/spark-application/role";
import { ROLES, type Context } from "./context";
import { VOLCANO, VOLCANO_STEP } from "./gang-schedulers";
import { splitList } from "./spark-conf";

export const NETWORK_POLICY_STEP = "org.apache.spark.deploy.k8s.features.NetworkPolicyFeatureStep";
export const EXCLUDED_STEPS = "spark.kubernetes.driver.pod.excludedFeatureSteps";

const POD_GROUP_TEMPLATES = ["File", "Json"].map((it) => `spark.kubernetes.scheduler.volcano.podGroupTemplate${it}`);

const stepsKey = (role: Role): string => `spark.kubernetes.${role}.pod.featureSteps`;

/** Returns the remedy if a property adds or excludes a driver step of which the operator has no equivalent. */
export function refusalOfSteps(key: string, value: string): Message | undefined {
  const namesOtherThan = (known: string): boolean => splitList(value).some((step) => step !== known);
  if (key === stepsKey("driver") && namesOtherThan(VOLCANO_STEP)) {
    return mentioning`needs a JVM at submission, and the operator runs none: customise the pod with ${"spec.driver.template"}, and keep no step but VolcanoFeatureStep`;
  }
  return key === EXCLUDED_STEPS && namesOtherThan(NETWORK_POLICY_STEP)
    ? `names a step that the operator cannot leave out: keep only ${NETWORK_POLICY_STEP}`
    : undefined;
}

/**
 * Removes Volcano's step, because the operator makes the PodGroup. If the driver ran the step, it would move the
 * executors to a PodGroup that does not exist, and Volcano would never schedule them.
 */
export function removeVolcanoStep(context: Context): void {
  const { application, conf } = context;
  const isVolcano = application.spec.batchScheduler === VOLCANO;
  if (isVolcano && conf.list(stepsKey("driver")).includes(VOLCANO_STEP)) checkPodGroupTemplate(context);
  for (const key of ROLES.map(stepsKey).filter((it) => conf.list(it).includes(VOLCANO_STEP))) {
    if (!isVolcano) {
      conf.warn(key, mentioning`has its VolcanoFeatureStep skipped: set ${"spec.batchScheduler"} to volcano`);
    }
    const others = conf.list(key).filter((step) => step !== VOLCANO_STEP);
    if (others.length > 0) conf.set(key, others.join(","));
    else conf.delete(key);
  }
}

/**
 * The template may name the Volcano queue. We do not read it, so unless the spec names a queue too, the application
 * would run in the wrong one.
 */
function checkPodGroupTemplate({ application: { spec }, conf }: Context): void {
  const options = "spec.batchSchedulerOptions";
  for (const key of POD_GROUP_TEMPLATES.filter((it) => conf.has(it))) {
    if (spec.batchSchedulerOptions) conf.drop(key, mentioning`is overridden by ${options}`);
    else conf.refuse(key, mentioning`is not read by the operator: put its queue, priority and resources in ${options}`);
  }
}
