import type { Role } from "./role";
import type { ApplicationSpec } from "./spec";

export const RETRY_INTERVAL_SECONDS = 5;

/** Fills what the spec leaves open, and nothing that sparkConf sets. Applying it twice equals applying it once. */
export function withDefaults(spec: ApplicationSpec): ApplicationSpec {
  const executor = { ...roleDefaults(spec, "executor"), ...instanceDefault(spec), ...spec.executor };
  return {
    type: "Scala",
    mode: "cluster",
    ...spec,
    restartPolicy: restartPolicyWithDefaults(spec.restartPolicy),
    driver: { ...roleDefaults(spec, "driver"), ...spec.driver },
    executor,
    ...dynamicAllocationWithDefaults(spec),
  };
}

function roleDefaults({ sparkConf = {} }: ApplicationSpec, role: Role): { cores?: number; memory?: string } {
  return {
    ...(!(`spark.${role}.cores` in sparkConf) && { cores: 1 }),
    ...(!(`spark.${role}.memory` in sparkConf) && { memory: "1g" }),
  };
}

function instanceDefault({ sparkConf = {}, dynamicAllocation }: ApplicationSpec): { instances?: number } {
  const isDynamic = dynamicAllocation?.enabled || /^\s*true\s*$/i.test(sparkConf["spark.dynamicAllocation.enabled"]!);
  return isDynamic || "spark.executor.instances" in sparkConf ? {} : { instances: 1 };
}

function restartPolicyWithDefaults(policy: ApplicationSpec["restartPolicy"] = {}): ApplicationSpec["restartPolicy"] {
  if ((policy.type ?? "Never") === "Never") return { ...policy, type: "Never" };
  return {
    onFailureRetryInterval: RETRY_INTERVAL_SECONDS,
    onSubmissionFailureRetryInterval: RETRY_INTERVAL_SECONDS,
    ...policy,
  };
}

function dynamicAllocationWithDefaults({ dynamicAllocation, sparkConf = {} }: ApplicationSpec): object {
  if (!dynamicAllocation?.enabled || "spark.dynamicAllocation.shuffleTracking.enabled" in sparkConf) return {};
  return { dynamicAllocation: { shuffleTrackingEnabled: true, ...dynamicAllocation } };
}
