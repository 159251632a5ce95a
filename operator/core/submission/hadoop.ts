// Hadoop's configuration and Kerberos credentials, from objects that already exist in the cluster.
import type { V1Container, V1EnvVar } from "@kubernetes/client-node";
import { isObjectName } from "../../api/kubernetes-syntax";
import { mentioning } from "../../api/problem";
import type { Context } from "./context";
import { mountVolume, type Mounted } from "../pods";
import type { SparkConf } from "./spark-conf";

const CONFIG_MAP = "spark.kubernetes.hadoop.configMapName";
const CONFIG_DIR = "/opt/hadoop/conf";
const KEYTAB = "spark.kerberos.keytab";
const PRINCIPAL = "spark.kerberos.principal";
const TOKEN_SECRET = "spark.kubernetes.kerberos.tokenSecret.name";
const TOKEN_KEY = "spark.kubernetes.kerberos.tokenSecret.itemKey";
const TOKEN_DIR = "/mnt/secrets/hadoop-credentials";
const TOKEN_VARIABLE = "HADOOP_TOKEN_FILE_LOCATION";

export function resolveHadoop(context: Context): { mounts: Mounted[]; env: V1EnvVar[] } {
  const { application, conf } = context;
  const mounts: Mounted[] = [];
  const env: V1EnvVar[] = [];
  checkCredentials(context);
  if (application.spec.hadoopConfigMap) conf.drop(CONFIG_MAP, "is overridden by spec.hadoopConfigMap");

  const configMap = readObjectName(conf, CONFIG_MAP);
  if (configMap) {
    mounts.push(mountVolume({ name: "hadoop-properties", configMap: { name: configMap } }, CONFIG_DIR));
    env.push({ name: "HADOOP_CONF_DIR", value: CONFIG_DIR });
    conf.set("spark.kubernetes.executor.hadoopConfigMapName", configMap);
  }
  const krb5 = readObjectName(conf, "spark.kubernetes.kerberos.krb5.configMapName");
  if (krb5) {
    mounts.push(
      mountVolume({ name: "krb5-file", configMap: { name: krb5 } }, "/etc/krb5.conf", { subPath: "krb5.conf" }),
    );
  }
  const secretName = readObjectName(conf, TOKEN_SECRET);
  if (secretName) {
    mounts.push(mountVolume({ name: "hadoop-secret", secret: { secretName } }, TOKEN_DIR));
    env.push({ name: TOKEN_VARIABLE, value: `${TOKEN_DIR}/${conf.get(TOKEN_KEY)}` });
  }
  return { mounts, env };
}

function readObjectName(conf: SparkConf, key: string): string | undefined {
  return conf.checked(key, isObjectName, "is not a valid name: use lower-case letters, digits, inner hyphens and dots");
}

function checkCredentials({ application: { spec }, conf, findings }: Context): void {
  for (const key of [KEYTAB, PRINCIPAL]) {
    const formerKey = key.replace("kerberos", "yarn");
    if (conf.has(formerKey) && !conf.has(key)) conf.set(key, conf.get(formerKey)!, conf.originOf(formerKey));
  }
  requireTogether(conf, KEYTAB, PRINCIPAL);
  requireTogether(conf, TOKEN_SECRET, TOKEN_KEY);
  conf.checked(
    KEYTAB,
    (it) => it.startsWith("local:"),
    mentioning`names a local file, which the operator cannot read: mount its Secret with ${"spec.driver.secrets"}, and write local:///path`,
  );
  if (spec.proxyUser && conf.has(PRINCIPAL)) {
    findings.refuse("spec.proxyUser", spec.proxyUser, `cannot be combined with ${PRINCIPAL}: keep one`);
  }
}

function requireTogether(conf: SparkConf, one: string, other: string): void {
  if (conf.has(one) === conf.has(other)) return;
  const [given, missing] = conf.has(one) ? [one, other] : [other, one];
  conf.refuse(missing, `is required with ${given}`);
}

/**
 * Warns if a Kerberos driver has no credentials that the spec shows. It may still get a ticket from an init container,
 * `envFrom` or its image.
 */
export function warnOfMissingCredentials({ conf }: Context, driver: V1Container): void {
  const authentication = "spark.hadoop.hadoop.security.authentication";
  if (conf.get(authentication)?.trim().toLowerCase() !== "kerberos" || conf.has(KEYTAB)) return;
  if (driver.env?.some(({ name }) => name === TOKEN_VARIABLE || name === "KRB5CCNAME")) return;
  conf.warn(
    authentication,
    `needs credentials, and the operator fetches no Kerberos tokens: unless the driver gets a ticket by itself, ` +
      `set ${KEYTAB} to a mounted keytab, or ${TOKEN_SECRET} to a Secret of tokens`,
  );
}
