// The ports and mounts that spec.monitoring adds to a pod.
import type { V1ContainerPort } from "@kubernetes/client-node";
import type { Role } from "../../api/spark-application/role";
import type { ApplicationSpec } from "../../api/spark-application/spec";

export const METRICS_DIR = "/etc/metrics/conf";

export function metricsConfigMapName(applicationName: string): string {
  return `${applicationName}-prom-conf`;
}

/** Returns the JMX exporter's port, if the role runs the exporter. */
export function exporterPort({ monitoring = {} }: ApplicationSpec, role: Role): V1ContainerPort | undefined {
  const { prometheus } = monitoring;
  const isExposed = role === "driver" ? monitoring.exposeDriverMetrics : monitoring.exposeExecutorMetrics;
  if (!prometheus || !isExposed) return undefined;
  return { name: prometheus.portName || "jmx-exporter", containerPort: prometheus.port ?? 8090, protocol: "TCP" };
}

/** Returns whether monitoring needs a file that the image does not provide. */
export function hasMetricsFiles({ monitoring = {} }: ApplicationSpec): boolean {
  const { prometheus, metricsProperties, metricsPropertiesFile } = monitoring;
  if (prometheus) return !metricsPropertiesFile || !prometheus.configFile;
  return metricsProperties !== undefined && !metricsPropertiesFile;
}

/** With an exporter, only the roles that run it mount the files. Without one, both roles need the files' sinks. */
export function mountsMetricsFiles(spec: ApplicationSpec, role: Role): boolean {
  return hasMetricsFiles(spec) && (!spec.monitoring?.prometheus || exporterPort(spec, role) !== undefined);
}
