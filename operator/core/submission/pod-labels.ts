import { BAD_LABEL_VALUE, isLabelKey, isLabelValue } from "../../api/kubernetes-syntax";
import { ARGO_TRACKING_LABEL, KUEUE_LABEL_PREFIX, labelsOf, SPARK_LABELS, type Labels } from "../../api/labels";
import type { Role } from "../../api/spark-application/role";
import { isConnectServer } from "./connect-server";
import type { Context } from "./context";
import { sparkApplicationId } from "./driver-names";
import { sparkIsAtLeast } from "../pods";
import { entryPath, type SparkConf } from "./spark-conf";

const SET_BY_SPARK: readonly string[] = [SPARK_LABELS.role, SPARK_LABELS.appId, "spark-app-name", "spark-version"];
const RESERVED: Readonly<Record<Role, readonly string[]>> = {
  driver: SET_BY_SPARK,
  executor: [...SET_BY_SPARK, SPARK_LABELS.executorId, "spark-exec-resourceprofile-id"],
};

const BAD_KEY =
  "has an invalid name: use at most 63 letters, digits and inner -, _ or ., after an optional domain and /";

/**
 * Sets pod labels as Spark properties. The role's labels override the application's, and the operator's win over both.
 */
export function addLabelConf({ application, conf, submissionId }: Context, role: Role): void {
  const { metadata, spec } = application;
  const operatorLabels = labelsOf(application);
  const prefix = `spark.kubernetes.${role}.label.`;
  const labels = spec[role].labels ?? {};
  for (const [key, value] of Object.entries(metadata.labels ?? {})) {
    if (isInherited(key, role, operatorLabels) && !Object.hasOwn(labels, key)) {
      conf.override(prefix + key, value, entryPath("metadata.labels", key));
    }
  }
  for (const [key, value] of Object.entries(labels)) {
    conf.override(prefix + key, value, entryPath(`spec.${role}.labels`, key));
  }
  for (const key of RESERVED[role].filter((it) => conf.has(prefix + it))) {
    conf.refuse(prefix + key, "is a label that Spark sets itself: remove it");
  }
  conf.drop(prefix + operatorLabels.customised, "is set by the operator: remove it");
  conf.reserve(prefix + operatorLabels.appName, metadata.name);
  conf.reserve(prefix + operatorLabels.submissionId, submissionId);
  for (const mark of marksOf(application, role)) conf.reserve(prefix + operatorLabels[mark], "true");
}

function marksOf(application: Context["application"], role: Role): ("launched" | "connectPolicy" | "mutated")[] {
  return [
    "launched",
    ...(role === "driver" && isConnectServer(application) ? (["connectPolicy"] as const) : []),
    ...(application.spec[role].template ? [] : (["mutated"] as const)),
  ];
}

/** Kueue's labels are not inherited, because Kueue would treat a pod that has them as a separate workload. */
function isInherited(key: string, role: Role, { appName, submissionId, launched, customised }: Labels): boolean {
  return (
    !key.startsWith(KUEUE_LABEL_PREFIX) &&
    ![...RESERVED[role], appName, submissionId, launched, customised, ARGO_TRACKING_LABEL].includes(key)
  );
}

/** Returns the labels that spark-submit gives the driver. The driver's Service selects on all of them. */
export function driverLabels({ application: { metadata, spec }, conf, submissionId }: Context): Record<string, string> {
  const version = spec.sparkVersion
    ?.replace(/^v/, "")
    .replaceAll("+", "-")
    .slice(0, 63)
    .replace(/[-_.]+$/, "");
  return {
    ...readLabels(conf, "spark.kubernetes.driver.label.", idSubstitution(submissionId, "")),
    ...(version && { "spark-version": version }),
    [SPARK_LABELS.appId]: sparkApplicationId(submissionId),
    "spark-app-name": metadata.name.replace(/-+/g, "-"),
    [SPARK_LABELS.role]: "driver",
  };
}

export function checkExecutorLabels({ application: { spec }, conf, submissionId }: Context): void {
  const substitute = sparkIsAtLeast(spec, 4) ? idSubstitution(submissionId, "1") : undefined;
  readLabels(conf, "spark.kubernetes.executor.label.", substitute);
  readLabels(conf, "spark.kubernetes.executor.node.selector.");
  readAnnotations(conf, "spark.kubernetes.executor.annotation.");
}

type Substitute = (value: string) => string;

export function idSubstitution(submissionId: string, executorId: string): Substitute {
  const applicationId = sparkApplicationId(submissionId);
  return (value) => value.replaceAll("{{APP_ID}}", applicationId).replaceAll("{{EXECUTOR_ID}}", executorId);
}

export function readLabels(conf: SparkConf, prefix: string, substitute: Substitute = String): Record<string, string> {
  const labels = conf.withPrefix(prefix).map(([key, value]) => [key, substitute(value)] as const);
  for (const [key, value] of labels) {
    if (!isLabelKey(key)) conf.refuse(prefix + key, BAD_KEY);
    if (!isLabelValue(value)) conf.refuse(prefix + key, BAD_LABEL_VALUE);
  }
  return Object.fromEntries(labels);
}

export function readAnnotations(
  conf: SparkConf,
  prefix: string,
  substitute: Substitute = String,
): Record<string, string> {
  const annotations = conf.withPrefix(prefix).map(([key, value]) => [key, substitute(value)] as const);
  for (const [key] of annotations) if (!isLabelKey(key.toLowerCase())) conf.refuse(prefix + key, BAD_KEY);
  return Object.fromEntries(annotations);
}
