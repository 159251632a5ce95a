// The default rules of the Prometheus JMX exporter. Metric names and labels match what Kubeflow dashboards query.

interface Rule {
  /** A pattern for the metric's name after `<namespace>.<application>.`. Its capture groups start at $3. */
  readonly source: string;
  readonly name: string;
  readonly labels?: Record<string, string>;
}

const ANY = String.raw`(\S+)`;
// Since Spark 3, a bean's name ends in a type. A final `(.*)` group captures the type, because dashboards expect
// `_type_gauges` in those names. The other rules skip the type; Kubeflow's versions do not, and so match nothing.
const BEAN_TYPE = String.raw`(?:, type=\w+)?`;
const OF_EXECUTOR = { executor_id: "$3" };

const path = (...parts: string[]): string => parts.join(String.raw`\.`);

// The first rule that matches a bean's attribute wins.
const gauges = (): Rule[] => [
  { source: path("driver", "(BlockManager|DAGScheduler|jvm)", ANY), name: "spark_driver_$3_$4" },
  { source: path("driver", ANY, "StreamingMetrics", "streaming", ANY), name: "spark_streaming_driver_$4" },
  {
    source: path("driver", "spark", "streaming", ANY, "(.*)"),
    name: "spark_structured_streaming_driver_$4",
    labels: { query_name: "$3" },
  },
  { source: path(ANY, "executor", ANY), name: "spark_executor_$4", labels: OF_EXECUTOR },
  { source: path("driver", "(LiveListenerBus)", "(.*)"), name: "spark_driver_$3_$4" },
  { source: path("([0-9]+)", "(jvm|NettyBlockTransfer)", "(.*)"), name: "spark_executor_$4_$5", labels: OF_EXECUTOR },
];

const counters = (): Rule[] => [
  {
    source: path("driver", "(DAGScheduler|HiveExternalCatalog|CodeGenerator|LiveListenerBus)", "(.*)"),
    name: "spark_driver_$3_$4_count",
  },
  { source: path("(.*)", "executor", "(.*)"), name: "spark_executor_$4_count", labels: OF_EXECUTOR },
  {
    source: path("([0-9]+)", "(HiveExternalCatalog|CodeGenerator)", "(.*)"),
    name: "spark_executor_$4_$5_count",
    labels: OF_EXECUTOR,
  },
];

/** Returns the exporter's configuration as JSON, which is also valid YAML. */
export function defaultExporterConfiguration(): string {
  const expand = (attribute: string, type: string) => (rule: Rule) => ({
    pattern: `metrics<name=${path(ANY, ANY, rule.source)}${BEAN_TYPE}><>${attribute}`,
    name: rule.name,
    type,
    labels: { app_namespace: "$1", app_id: "$2", ...rule.labels },
  });
  const rules = [...gauges().map(expand("Value", "GAUGE")), ...counters().map(expand("Count", "COUNTER"))];
  return JSON.stringify({ lowercaseOutputName: true, attrNameSnakeCase: true, rules }, undefined, 2);
}
