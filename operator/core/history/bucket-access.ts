// What an application needs to write event logs to the server's bucket. Hadoop can limit a property to a bucket, but
// not to a directory, so whatever is set here also applies to any data that the application keeps in that bucket.
import { contentHash } from "../../api/content-hash";
import type { HistoryServer } from "../../api/history-server/kind";
import type { S3Spec } from "../../api/history-server/s3";
import type { RoleSpec } from "../../api/spark-application/role";
import type { ApplicationSpec } from "../../api/spark-application/spec";
import { s3aOptions } from "./bucket";
import { fromSecret, keysSecretName } from "./credentials";
import type { LogStore } from "./log-store";

type Conf = Readonly<Record<string, string>>;

const CREDENTIAL_OPTIONS = ["aws.credentials.provider", "access.key", "security.credential.provider.path"];
const CREDENTIAL_VARIABLES = ["AWS_ACCESS_KEY_ID", "AWS_WEB_IDENTITY_TOKEN_FILE"];

const SERVER_KEYS = {
  "aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
  "access.key": "${env.SPARK_EVENT_LOG_ACCESS_KEY}",
  "secret.key": "${env.SPARK_EVENT_LOG_SECRET_KEY}",
};

export interface BucketDestination {
  readonly store: LogStore;
  /** The name of a Secret in the application's namespace that contains the bucket's access keys. */
  readonly keysSecret?: string;
}

const bucketOf = ({ uri }: LogStore): string | undefined => (uri.startsWith("s3a:") ? uri.split("/")[2] : undefined);

/** Returns whether the application has its own value for an S3A option in the bucket. */
function setsOption(spec: ApplicationSpec, conf: Conf, bucket: string): (option: string) => boolean {
  const sets = (key: string): boolean =>
    [conf, spec.sparkConfFrom].some((each) => each && `spark.hadoop.${key}` in each) ||
    [spec.hadoopConf, spec.hadoopConfFrom].some((each) => each && key in each);
  // An option for all buckets counts only if the application uses this one, as it may be meant for another store.
  const isUsed = namesBucket(spec, conf, bucket);
  return (option) => sets(`fs.s3a.bucket.${bucket}.${option}`) || (isUsed && sets(`fs.s3a.${option}`));
}

function namesBucket(spec: ApplicationSpec, conf: Conf, bucket: string): boolean {
  const text = JSON.stringify([spec, conf]);
  return ["/", '"'].some((end) => text.includes(`s3a://${bucket}${end}`));
}

/** Returns whether the application has its own credentials for the bucket, which the server's must not replace. */
export function hasOwnIdentity(spec: ApplicationSpec, conf: Conf, store: LogStore): boolean {
  const bucket = bucketOf(store);
  if (!bucket) return false;
  const { env = [], envVars, envSecretKeyRefs } = spec.driver;
  const variables = [...env.map(({ name }) => name), ...Object.keys({ ...envVars, ...envSecretKeyRefs })];
  const hasVariable = (name: string): boolean =>
    variables.includes(name) ||
    [`driverEnv.${name}`, `driver.secretKeyRef.${name}`].some(
      (key) => `spark.kubernetes.${key}` in { ...conf, ...spec.sparkConfFrom },
    );
  return (
    CREDENTIAL_OPTIONS.some(setsOption(spec, conf, bucket)) ||
    (namesBucket(spec, conf, bucket) && CREDENTIAL_VARIABLES.some(hasVariable))
  );
}

/** Returns the options that say where the bucket is. Tuning, and the server's defaults for AWS, are left out. */
function addressOf(s3: S3Spec): Record<string, string> {
  const { endpoints, region } = s3.inline!;
  const { "connection.maximum": tuning, ...address } = s3aOptions(s3);
  if (endpoints) return address;
  return {
    ...(region && { "endpoint.region": region }),
    ...(address["path.style.access"] === "true" && { "path.style.access": "true" }),
  };
}

/** Returns a hash of the bucket's address and of the name of its keys' Secret. The bucket must already be inline. */
export function bucketHash(server: HistoryServer): string {
  const s3 = server.spec.clusterConfig?.s3Bucket;
  return contentHash({ address: s3?.inline && addressOf(s3), secret: keysSecretName(server) });
}

/** Adds the per-bucket properties that the application lacks. Hadoop reads the access keys from variables. */
export function withBucketAccess(
  spec: ApplicationSpec,
  conf: Conf,
  { s3, store, keysSecret }: BucketDestination & { s3?: S3Spec },
): ApplicationSpec {
  const bucket = bucketOf(store);
  if (!s3?.inline || !bucket) return spec;
  const isOwn = setsOption(spec, conf, bucket);
  const options = Object.entries({ ...addressOf(s3), ...(keysSecret && SERVER_KEYS) })
    .filter(([option]) => !isOwn(option))
    .map(([option, value]) => [`fs.s3a.bucket.${bucket}.${option}`, value] as const);
  const env = keysSecret
    ? ["ACCESS_KEY", "SECRET_KEY"].map((key) => fromSecret(`SPARK_EVENT_LOG_${key}`, keysSecret, key))
    : [];
  // Executors need the access keys too: they inherit the properties, and may read data from the same bucket.
  const withKeys = <Spec extends RoleSpec>(role: Spec): Spec => ({ ...role, env: [...(role.env ?? []), ...env] });
  const hadoopConf = { ...Object.fromEntries(options), ...spec.hadoopConf };
  return { ...spec, hadoopConf, driver: withKeys(spec.driver), executor: withKeys(spec.executor) };
}
