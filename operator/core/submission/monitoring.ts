// The Spark properties and files that spec.monitoring generates.
import type { V1ConfigMap } from "@kubernetes/client-node";
import type { Role } from "../../api/spark-application/role";
import { childMetadata } from "./child-metadata";
import { ROLES, type Context } from "./context";
import { defaultExporterConfiguration } from "./exporter-rules";
import { exporterPort, hasMetricsFiles, METRICS_DIR, metricsConfigMapName } from "../pods";

const METRICS_FILE = "metrics.properties";
const EXPORTER_FILE = "prometheus.yaml";

/** Publishes Spark and JVM metrics as the JMX beans that the exporter reads. */
const DEFAULT_METRICS_PROPERTIES = `*.sink.jmx.class=org.apache.spark.metrics.sink.JmxSink
driver.source.jvm.class=org.apache.spark.metrics.source.JvmSource
executor.source.jvm.class=org.apache.spark.metrics.source.JvmSource
`;

export function addMonitoringConf(context: Context): void {
  const { metadata, spec } = context.application;
  const { prometheus, metricsProperties, metricsPropertiesFile } = spec.monitoring ?? {};
  if (prometheus || metricsPropertiesFile || metricsProperties !== undefined) {
    context.conf.override(
      "spark.metrics.conf",
      metricsPropertiesFile || `${METRICS_DIR}/${METRICS_FILE}`,
      "spec.monitoring",
    );
  }
  // The exporter's rules take the app_namespace and app_id labels from the metrics namespace.
  if (prometheus)
    context.conf.override("spark.metrics.namespace", `${metadata.namespace}.${metadata.name}`, "spec.monitoring");
  for (const role of ROLES) addExporter(context, role);
  warnOfUnusedFields(context);
}

function addExporter({ application: { spec }, conf }: Context, role: Role): void {
  const port = exporterPort(spec, role)?.containerPort;
  if (port === undefined) return;
  const { jmxExporterJar, configFile } = spec.monitoring!.prometheus!;
  const agent = `-javaagent:${jmxExporterJar}=${port}:${configFile || `${METRICS_DIR}/${EXPORTER_FILE}`}`;
  const options = `spark.${role}.extraJavaOptions`;
  conf.set(options, conf.get(options) ? `${conf.get(options)} ${agent}` : agent);
  for (const [name, value] of Object.entries({ scrape: "true", port, path: "/metrics" })) {
    conf.override(`spark.kubernetes.${role}.annotation.prometheus.io/${name}`, value, "spec.monitoring");
  }
}

function warnOfUnusedFields({ application: { spec }, findings }: Context): void {
  const { prometheus, metricsProperties, metricsPropertiesFile, ...exposure } = spec.monitoring ?? {};
  const warn = (field: string, remedy: string): void => findings.warn(`spec.monitoring.${field}`, undefined, remedy);
  const exposed = Object.entries(exposure).filter(([, isExposed]) => isExposed);
  if (!prometheus) for (const [field] of exposed) warn(field, "has no effect without spec.monitoring.prometheus");
  else if (exposed.length === 0)
    warn("prometheus", "exports nothing: set exposeDriverMetrics or exposeExecutorMetrics");
  if (metricsProperties && metricsPropertiesFile) warn("metricsProperties", "is overridden by metricsPropertiesFile");
  if (prometheus?.configuration && prometheus.configFile)
    warn("prometheus.configuration", "is overridden by configFile");
}

/** Builds the metrics ConfigMap. It is mutable because every submission of the application uses the same name. */
export function metricsConfigMap(context: Context): V1ConfigMap | undefined {
  const { metadata, spec } = context.application;
  if (!hasMetricsFiles(spec)) return undefined;
  const { prometheus, metricsProperties = DEFAULT_METRICS_PROPERTIES, metricsPropertiesFile } = spec.monitoring!;
  const data: Record<string, string> = {};
  if (!metricsPropertiesFile) data[METRICS_FILE] = metricsProperties;
  if (prometheus && !prometheus.configFile)
    data[EXPORTER_FILE] = prometheus.configuration ?? defaultExporterConfiguration();
  return {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: childMetadata(context, metricsConfigMapName(metadata.name)),
    data,
  };
}
