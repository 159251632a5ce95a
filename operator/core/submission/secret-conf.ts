// Properties whose values come from Secrets. The operator does not read the values to submit an application: an init
// container in the driver pod appends them to the other properties, on an in-memory volume.
import type { V1Container, V1Pod, V1Volume } from "@kubernetes/client-node";
import { escapeVariableReferences } from "../../api/kubernetes-syntax";
import { mentioning } from "../../api/problem";
import type { SecretKey } from "../../api/spark-application/role";
import { SPARK_REDACTION } from "../../api/spark-properties";
import { ROLES, type Context } from "./context";
import { CONF_VOLUME } from "./driver-config-map";
import { findSparkContainer, settingsLike, withInitContainer, withSparkContainer } from "../pods";
import { CONF_DIR, PROPERTIES_FILE } from "./program";
import { ENV_PREFIX } from "./role-conf";
import { entryPath } from "./spark-conf";

const VALUES_DIR = "/opt/spark/secret-values";
const JOINED_DIR = "/opt/spark/joined-conf";
const REDACTION = "spark.redaction.regex";
const DEFAULT_REDACTION = `(?i)${SPARK_REDACTION}`;

/** Matches properties that Spark or the operator copies into pod specs or command lines, or needs to build them. */
const AFFECTS_PODS = new RegExp(
  "^spark\\.(kubernetes\\.|(driver|executor|app|submit|dynamicAllocation|redaction|eventLog|rpc|network|jars|pyspark)\\.|" +
    "auth|ssl\\.|port\\.|.*\\.port$|(master|remote|jars|files|archives)$)",
);
/** Matches the exceptions to AFFECTS_PODS: properties that Spark uses only inside the driver. */
const DRIVER_ONLY = /^spark\.(ssl\.(ui|historyServer)\.\w*Password|jars\.repositories)$/;

/**
 * This script appends one property per argument, read from a file. It drops a final newline, such as `echo` adds. The
 * result is readable by any user, because Apache's entry point switches from root to `spark`. No sidecar mounts it.
 */
const JOIN = String.raw`
set -eu
{
  cat ${CONF_DIR}/${PROPERTIES_FILE}
  index=0
  for key; do
    printf '\n%s=' "$key"
    sed -e 's/\r$//; s/\\/\\\\/g; s/\r/\\r/g; s/^[[:blank:]]/\\&/' -e '$!s/$/\\n\\/' ${VALUES_DIR}/$index
    index=$((index + 1))
  done
} >${JOINED_DIR}/${PROPERTIES_FILE}`.trim();

export type SecretConf = ReadonlyMap<string, SecretKey>;

/** Returns the properties that the init container must append. Call it after the user's properties have been read. */
export function readSecretConf(context: Context): SecretConf {
  const { application, conf } = context;
  const { sparkConfFrom = {}, hadoopConfFrom = {} } = application.spec;
  const all = [
    ...Object.entries(sparkConfFrom).map(([key, source]) => ({
      key,
      source,
      field: entryPath("spec.sparkConfFrom", key),
    })),
    ...Object.entries(hadoopConfFrom).map(([key, source]) => ({
      key: `spark.hadoop.${key}`,
      source,
      field: entryPath("spec.hadoopConfFrom", key),
    })),
  ];
  const joined = new Map(all.filter((each) => isForJoining(context, each)).map(({ key, source }) => [key, source]));
  if (joined.size === 0) return joined;
  // Also redact Hadoop properties without their prefix, because the UI lists them a second time in that form.
  const names = [...joined.keys()].map((key) => key.replace(/^spark\.(hadoop\.)?/, "").replace(/\W/g, "\\$&"));
  conf.set(REDACTION, `${conf.get(REDACTION) ?? DEFAULT_REDACTION}|^(spark\\.(hadoop\\.)?)?(${names.join("|")})$`);
  return joined;
}

export function canComeFromSecret(key: string): boolean {
  const isAllowed = ["spark.hadoop.", ...Object.values(ENV_PREFIX)].some((prefix) => key.startsWith(prefix));
  return isAllowed || !AFFECTS_PODS.test(key) || DRIVER_ONLY.test(key);
}

function isForJoining(
  { conf, findings }: Context,
  { key, source, field }: { key: string; source: SecretKey; field: string },
): boolean {
  conf.drop(key, mentioning`is overridden by ${field}`);
  const role = ROLES.find((each) => key.startsWith(ENV_PREFIX[each]));
  if (role) {
    const variable = key.slice(ENV_PREFIX[role].length);
    conf.override(`spark.kubernetes.${role}.secretKeyRef.${variable}`, `${source.name}:${source.key}`, field);
  } else if (!/^spark\.[-\w./]+$/.test(key)) {
    findings.refuse(field, undefined, 'is not a property: start it with "spark.", and use letters, digits and - _ . /');
  } else if (!canComeFromSecret(key)) {
    findings.refuse(
      field,
      undefined,
      "would be copied into a pod's spec or command line: pass it as a variable or a mounted file",
    );
  }
  return !role;
}

/** Makes Spark read its properties from a file that an init container writes. */
export function withSecretConf(pod: V1Pod, secretConf: SecretConf): V1Pod {
  if (secretConf.size === 0) return pod;
  const spark = findSparkContainer(pod.spec!.containers, "driver")!;
  const sources = [...secretConf.values()].map(({ name, key }, index) => ({
    secret: { name, items: [{ key, path: String(index) }] },
  }));
  const own: V1Volume[] = [
    { name: "spark-secret-values", projected: { sources } },
    { name: "spark-joined-conf", emptyDir: { medium: "Memory" } },
  ];
  const joined = { name: "spark-joined-conf", mountPath: JOINED_DIR };
  const join: V1Container = {
    name: "join-secret-conf",
    ...settingsLike(spark),
    // The script is escaped because Kubernetes would expand $(…) and turn $$ into $.
    command: ["sh", "-c", escapeVariableReferences(JOIN), "join", ...secretConf.keys()],
    volumeMounts: [
      { name: CONF_VOLUME, mountPath: CONF_DIR },
      { name: "spark-secret-values", mountPath: VALUES_DIR },
      joined,
    ],
  };
  const args = spark.args!.with(
    spark.args!.indexOf(`${CONF_DIR}/${PROPERTIES_FILE}`),
    `${JOINED_DIR}/${PROPERTIES_FILE}`,
  );
  const volumeMounts = [...spark.volumeMounts!, { ...joined, readOnly: true }];
  const reading = withSparkContainer(pod, "driver", () => ({ ...spark, args, volumeMounts }));
  return withInitContainer(reading, join, own);
}
