// The properties that the user wrote as such: spark-defaults.conf, and over it sparkConf.
import { describeProblem, mentioning, type Message } from "../../api/problem";
import type { Context } from "./context";
import { parseProperties } from "./java-properties";
import { sparkIsAtLeast } from "./pods/spark-version";
import { entryPath, sparkConfPath } from "./spark-conf";

type Rule = readonly [key: RegExp, remedy: Message];

export const DEFAULTS_FILE = "spark-defaults.conf";

const REFUSED: readonly Rule[] = [
  [/^spark\.(master|remote)$/, "is the operator's to set: remove it"],
  [/^spark\.kubernetes\.driver\.master$/, mentioning`is not allowed here: use ${"spec.driver.kubernetesMaster"}`],
  [
    /^spark\.kubernetes\.((driver|executor)\.)?container\.image$/,
    mentioning`is not allowed here: use ${"spec.image"}, ${"spec.driver.image"} or ${"spec.executor.image"}`,
  ],
  [
    /^spark\.kubernetes\.authenticate\.(driver|executor)\.serviceAccountName$/,
    mentioning`is not allowed here: use ${"spec.driver.serviceAccount"} or ${"spec.executor.serviceAccount"}`,
  ],
  [
    /^spark\.kubernetes\.authenticate\.((driver|executor)\.)?oauthToken(File)?$/,
    mentioning`is not allowed: give the driver its rights through ${"spec.driver.serviceAccount"}`,
  ],
  [
    /^spark\.kubernetes\.authenticate\.driver\.(caCert|clientKey|clientCert)File$/,
    mentioning`names a file on the submitter's disk: mount it with ${"spec.driver.secrets"}, and name it under spark.kubernetes.authenticate.driver.mounted`,
  ],
  [
    /^spark\.kubernetes\.(driver|executor)\.podTemplateFile$/,
    mentioning`names a file on the submitter's disk: put its content in ${"spec.driver.template"} or ${"spec.executor.template"}`,
  ],
  [
    /^spark\.kubernetes\.kerberos\.krb5\.path$/,
    "names a file on the submitter's disk: put krb5.conf in a ConfigMap, and set spark.kubernetes.kerberos.krb5.configMapName",
  ],
  [
    /^spark\.kubernetes\.driver\.pod\.(featureSteps|excludedFeatureSteps)$/,
    mentioning`needs a JVM at submission, and the operator runs none: shape the pod with ${"spec.driver.template"}`,
  ],
  [/^spark\.driver\.bindAddress$/, "is always the driver pod's address: remove it"],
];

const IDLE: readonly Rule[] = [
  [
    /^spark\.kubernetes\.(authenticate\.submission\..*|submission\.(request|connection)Timeout)$/,
    "has no effect, as the operator submits over its own connection: remove it",
  ],
];

const SINCE_SPARK_4 =
  /^spark\.(\w+\.minMemoryOverhead$|kubernetes\.\w+\.volumes\.\w+\.[^.]+\.(mount\.subPathExpr$|options\.type$|label\.|annotation\.))/;

const remedyIn = (rules: readonly Rule[], key: string): Message | undefined =>
  rules.find(([pattern]) => pattern.test(key))?.[1];

export function readUserConf(context: Context, sparkConfigMapData: Readonly<Record<string, string>> = {}): void {
  const { application, conf, findings } = context;
  const { sparkConfigMap, sparkConf = {}, hadoopConf = {} } = application.spec;
  if (sparkConfigMap) readDefaults(context, sparkConfigMapData[DEFAULTS_FILE]);
  for (const [key, value] of Object.entries(sparkConf)) {
    const refusal = refusalOf(context, key, value);
    if (refusal) findings.refuse(sparkConfPath(key), value, refusal);
    else conf.override(key, value, sparkConfPath(key));
  }
  for (const [key, value] of Object.entries(hadoopConf)) {
    conf.override(`spark.hadoop.${key}`, value, entryPath("spec.hadoopConf", key));
  }
  warnOfIdleKeys(context);
  redactTokens(context);
}

/** A driver that is given a properties file reads no spark-defaults.conf, and some of its keys shape the pod. */
function readDefaults(context: Context, file = ""): void {
  const { application, conf, findings } = context;
  for (const [key, value] of parseProperties(file)) {
    const origin = `${key} in ${DEFAULTS_FILE} of the ConfigMap ${application.spec.sparkConfigMap}`;
    // The file often serves other launchers too, so what sparkConf may not hold is only skipped.
    const refusal = refusalOf(context, key, value);
    if (refusal) findings.warn(origin, undefined, `is skipped, since it ${describeProblem({ message: refusal })}`);
    // Spark trims the blanks around a value, and spares line breaks.
    else conf.set(key, value.replace(/^[ \t]+|(?<![ \t])[ \t]+$/g, ""), origin);
  }
}

function refusalOf({ application: { metadata } }: Context, key: string, value: string): Message | undefined {
  if (key === "spark.kubernetes.namespace" && value.trim() !== metadata.namespace) {
    return `is not the application's namespace, ${metadata.namespace}: remove it`;
  }
  // An empty list of steps asks for nothing.
  return value === "" && key.endsWith("eatureSteps") ? undefined : remedyIn(REFUSED, key);
}

function warnOfIdleKeys({ application: { spec }, conf }: Context): void {
  const isSpark4 = sparkIsAtLeast(spec, 4);
  for (const key of conf.keys()) {
    const remedy = remedyIn(IDLE, key);
    if (remedy) conf.drop(key, remedy);
    else if (!key.startsWith("spark.")) {
      conf.drop(
        key,
        'has no effect, as Spark reads only keys that start with "spark.": for Hadoop, use spec.hadoopConf',
      );
    } else if (!isSpark4 && SINCE_SPARK_4.test(key)) {
      conf.drop(key, `has no effect before Spark 4.0, and spec.sparkVersion is ${spec.sparkVersion}`);
    }
  }
}

/** spark-submit keeps these out of the ConfigMap too. */
function redactTokens({ conf }: Context): void {
  for (const key of conf.keys().filter((it) => it.endsWith("oauthToken"))) {
    conf.warn(key, "is withheld from the driver, as it would lie in a ConfigMap: pass it in a Secret");
    conf.set(key, "<present_but_redacted>");
  }
}
