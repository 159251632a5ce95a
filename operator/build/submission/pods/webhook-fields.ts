import type { ExecutorSpec } from "../../../api/spark-application/role";
import type { ApplicationSpec } from "../../../api/spark-application/spec";
import { referencesOf } from "./customise-container";
import { mountsMetricsFiles } from "./metrics";
import { sparkIsAtLeast } from "./spark-version";

/** Matches the environment variables that Spark appends to an executor's container. */
const SPARK_VARIABLE = new RegExp(
  "^SPARK_(USER|DRIVER_URL|APPLICATION_ID|CONF_DIR|RESOURCE_PROFILE_ID|CLASSPATH|LOCAL_DIRS|JAVA_OPT_\\d+|" +
    "EXECUTOR_(CORES|MEMORY|ID|POD_IP|POD_NAME|ATTRIBUTE_APP_ID|ATTRIBUTE_EXECUTOR_ID))$",
);

const POD_FIELDS = [
  "affinity",
  "configMaps",
  "dnsConfig",
  "env",
  "envFrom",
  "gpu",
  "hostAliases",
  "hostNetwork",
  "initContainers",
  "lifecycle",
  "memoryLimit",
  "nodeSelector",
  "podSecurityContext",
  "ports",
  "priorityClassName",
  "schedulerName",
  "securityContext",
  "shareProcessNamespace",
  "sidecars",
  "terminationGracePeriodSeconds",
  "tolerations",
  "volumeMounts",
] as const satisfies (keyof ExecutorSpec)[];

/** Returns the paths of the fields that reach executors only through the webhook, as Spark overrides the template. */
export function fieldsNeedingWebhook(spec: ApplicationSpec): string[] {
  const { executor, sparkConf = {} } = spec;
  const needs = sparkIsAtLeast(spec, 3)
    ? {
        "executor.memoryLimit": executor.memoryLimit,
        // Spark replaces all lifecycle hooks with its decommissioning script.
        "executor.lifecycle": executor.lifecycle && /^\s*true\s*$/i.test(sparkConf["spark.decommission.enabled"] ?? ""),
        "executor.env": envNeedsWebhook(spec),
      }
    : everyPodField(spec);
  return Object.entries(needs).flatMap(([path, isNeeded]) =>
    isNeeded === undefined || isNeeded === false ? [] : `spec.${path}`,
  );
}

/** Spark 2 does not support pod templates, so every pod field needs the webhook. */
function everyPodField(spec: ApplicationSpec): Record<string, unknown> {
  return {
    ...Object.fromEntries(POD_FIELDS.map((field) => [`executor.${field}`, spec.executor[field]])),
    hadoopConfigMap: spec.hadoopConfigMap,
    sparkConfigMap: spec.sparkConfigMap,
    monitoring: mountsMetricsFiles(spec, "executor"),
  };
}

/** A template's variables come before Spark's, so they can neither override nor refer to Spark's variables. */
function envNeedsWebhook({ executor, sparkConf = {} }: ApplicationSpec): boolean {
  const { env = [], envVars = {}, envSecretKeyRefs = {} } = executor;
  const isAppended = (name: string): boolean =>
    SPARK_VARIABLE.test(name) ||
    Object.hasOwn(envVars, name) ||
    Object.hasOwn(envSecretKeyRefs, name) ||
    `spark.executorEnv.${name}` in sparkConf ||
    `spark.kubernetes.executor.secretKeyRef.${name}` in sparkConf;
  return env.some((variable) => SPARK_VARIABLE.test(variable.name) || referencesOf(variable).some(isAppended));
}
