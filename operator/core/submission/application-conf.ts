// The Spark properties that come from application-wide fields and from the submission itself.
import { isObjectName } from "../../api/kubernetes-syntax";
import type { Context } from "./context";
import { driverPodName, sparkApplicationId } from "./driver-names";
import { sparkIsAtLeast } from "../pods";
import { entryPath } from "./spark-conf";

const DYNAMIC = "spark.dynamicAllocation";

export function addSubmissionConf(context: Context, masterUrl: string, submitTime: Date): void {
  const { application, conf, submissionId } = context;
  conf.reserve("spark.master", `k8s://${masterUrl}`);
  conf.reserve("spark.submit.deployMode", "cluster");
  conf.reserve("spark.app.id", sparkApplicationId(submissionId));
  conf.override("spark.app.name", application.metadata.name, "metadata.name");
  conf.setDefault("spark.app.submitTime", String(submitTime.getTime()));
  conf.set("spark.kubernetes.namespace", application.metadata.namespace);
  conf.reserve("spark.kubernetes.submitInDriver", "true");
  conf.set("spark.kubernetes.submission.waitAppCompletion", "false");

  const podName = "spark.kubernetes.driver.pod.name";
  conf.override(podName, application.spec.driver.podName, "spec.driver.podName");
  if (conf.get(podName) === "") conf.delete(podName);
  if (conf.get(podName) !== driverPodName(application)) conf.reserve(podName, driverPodName(application));
  if (!isObjectName(driverPodName(application))) {
    conf.refuse(podName, "is not a pod name: use at most 253 lower-case letters, digits, inner hyphens and dots");
  }
}

export function addApplicationConf(context: Context): void {
  const { application, conf } = context;
  const { spec } = application;
  if (sparkIsAtLeast(spec, 4, 4)) {
    const remedy = "is newer than the operator, which submits the job as Spark 4.3 would: upgrade the operator";
    context.findings.warn("spec.sparkVersion", spec.sparkVersion, remedy);
  }
  conf.override("spark.kubernetes.container.image", spec.image || undefined, "spec.image");
  conf.override("spark.kubernetes.container.image.pullPolicy", spec.imagePullPolicy, "spec.imagePullPolicy");
  const pullSecrets = spec.imagePullSecrets?.join(",") || undefined;
  conf.override("spark.kubernetes.container.image.pullSecrets", pullSecrets, "spec.imagePullSecrets");
  conf.override("spark.kubernetes.memoryOverheadFactor", spec.memoryOverheadFactor, "spec.memoryOverheadFactor");
  for (const [label, value] of Object.entries(spec.nodeSelector ?? {})) {
    conf.override(`spark.kubernetes.node.selector.${label}`, value, entryPath("spec.nodeSelector", label));
  }
  const pythonVersion = "spark.kubernetes.pyspark.pythonVersion";
  conf.override(pythonVersion, spec.pythonVersion, "spec.pythonVersion");
  if (sparkIsAtLeast(spec, 3, 1))
    conf.checked(pythonVersion, (it) => it === "3", "is not supported since Spark 3.1: use 3");
  addDynamicAllocation(context);
  checkExecutorCounts(context);
}

function addDynamicAllocation({ application: { spec }, conf, findings }: Context): void {
  const { enabled, ...settings } = spec.dynamicAllocation ?? {};
  if (enabled || conf.has(`${DYNAMIC}.enabled`)) {
    conf.override(`${DYNAMIC}.enabled`, enabled, "spec.dynamicAllocation.enabled");
  }
  if (conf.flag(`${DYNAMIC}.enabled`)) {
    for (const [field, value] of Object.entries(settings)) {
      const key = field.replace(
        /^(shuffleTracking)(\w+)/,
        (_, stem: string, it: string) => `${stem}.${it.toLowerCase()}`,
      );
      conf.override(`${DYNAMIC}.${key}`, value, `spec.dynamicAllocation.${field}`);
    }
  } else if (enabled === undefined && Object.keys(settings).length > 0) {
    findings.warn("spec.dynamicAllocation", undefined, "has no effect: set enabled to true");
  }
}

function checkExecutorCounts({ conf }: Context): void {
  const isDynamic = conf.flag(`${DYNAMIC}.enabled`);
  conf.integer("spark.executor.instances", isDynamic ? 0 : 1);
  if (!isDynamic) return;
  conf.integer(`${DYNAMIC}.initialExecutors`, 0);
  const most = conf.integer(`${DYNAMIC}.maxExecutors`, 1) ?? Infinity;
  if ((conf.integer(`${DYNAMIC}.minExecutors`, 0) ?? 0) > most) {
    conf.refuse(`${DYNAMIC}.minExecutors`, `is above the maximum of ${most} executors: lower it`);
  }
}
