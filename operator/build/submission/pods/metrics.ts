// What spec.monitoring asks of a pod.
import type { V1ContainerPort } from "@kubernetes/client-node";
import type { Role } from "../../../api/spark-application/role";
import type { ApplicationSpec } from "../../../api/spark-application/spec";

export const METRICS_DIR = "/etc/metrics/conf";

export function metricsConfigMapName(applicationName: string): string {
  return `${applicationName}-prom-conf`;
}

/** The port of the JMX exporter, where the role runs one. */
export function exporterPort({ monitoring = {} }: ApplicationSpec, role: Role): V1ContainerPort | undefined {
  const { prometheus } = monitoring;
  const isExposed = role === "driver" ? monitoring.exposeDriverMetrics : monitoring.exposeExecutorMetrics;
  if (!prometheus || !isExposed) return undefined;
  return { name: prometheus.portName || "jmx-exporter", containerPort: prometheus.port ?? 8090, protocol: "TCP" };
}

/** Whether monitoring needs a file that the image does not hold. */
export function hasMetricsFiles({ monitoring = {} }: ApplicationSpec): boolean {
  const { prometheus, metricsProperties, metricsPropertiesFile } = monitoring;
  if (prometheus) return !metricsPropertiesFile || !prometheus.configFile;
  return metricsProperties !== undefined && !metricsPropertiesFile;
}

/** With an exporter, the files serve the roles that run it. Without one, they hold sinks for both roles. */
export function mountsMetricsFiles(spec: ApplicationSpec, role: Role): boolean {
  return hasMetricsFiles(spec) && (!spec.monitoring?.prometheus || exporterPort(spec, role) !== undefined);
}
