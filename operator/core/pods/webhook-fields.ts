import type { ExecutorSpec } from "../../api/spark-application/role";
import type { ApplicationSpec } from "../../api/spark-application/spec";
import { referencesOf } from "./customise-container";
import { volumesUsedBy } from "./customise-pod";
import { losesFields } from "./dropped-fields";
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
        ...fieldsThatLoseParts(spec),
      }
    : everyPodField(spec);
  return Object.entries(needs).flatMap(([path, isNeeded]) =>
    isNeeded === undefined || isNeeded === false ? [] : `spec.${path}`,
  );
}

/** Finds the fields from which the driver's Kubernetes client would drop something. */
function fieldsThatLoseParts(spec: ApplicationSpec): Record<string, true> {
  if (sparkIsAtLeast(spec, 3, 3)) return {};
  const { template, affinity, sidecars = [], initContainers = [], ...fields } = spec.executor;
  const { env, lifecycle, securityContext, volumeMounts } = fields;
  const { containers = [], initContainers: templateInit = [] } = template?.spec ?? {};
  const all = [{ name: "", volumeMounts }, ...sidecars, ...initContainers, ...containers, ...templateInit];
  const used = new Set(all.flatMap(volumesUsedBy));
  const podParts = {
    "executor.template": template?.spec,
    "executor.affinity": { affinity },
    "executor.sidecars": { containers: sidecars },
    "executor.initContainers": { initContainers },
    "executor.podSecurityContext": { securityContext: fields.podSecurityContext },
    "executor.securityContext": { securityContext },
    "executor.env": { containers: { env } },
    "executor.lifecycle": { containers: { lifecycle } },
    "executor.volumeMounts": { containers: { volumeMounts } },
    volumes: { volumes: spec.volumes?.filter(({ name }) => used.has(name)) },
  };
  return Object.fromEntries(
    Object.entries(podParts).flatMap(([path, part]) => (losesFields(spec, part) ? [[path, true]] : [])),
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
