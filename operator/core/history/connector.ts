// A SparkContext fails if it cannot load the connector of its event log's store. Image names sometimes show that early.
import type { V1Container } from "@kubernetes/client-node";
import type { HistoryServerSpec } from "../../api/history-server/kind";
import { refuse } from "../../api/invalid-input";
import type { ApplicationSpec } from "../../api/spark-application/spec";
import { extraJarsOf } from "./extra-jars";
import type { LogStore } from "./log-store";
import { DEFAULT_TAG } from "./server-pod";

/** Matches Apache's own images, also in a mirror, but no tag that someone else has added a word to. */
const APACHE_IMAGE =
  /^(docker\.io\/|(.+\/)?(apache|library)\/)?spark(:(latest|[-.\d]|scala|java|python|r|ubuntu|preview)+)?$/;
const NEEDS_CONNECTOR = /^(s3a|gs|abfss?|wasbs?):/;

export interface LoggingDriver {
  readonly spec: ApplicationSpec;
  /** Every property that the application sets. */
  readonly conf: Readonly<Record<string, string>>;
  readonly container: V1Container;
}

/** Throws InvalidInput if the driver is known to have no working connector for the store. */
export function checkConnector(driver: LoggingDriver, server: HistoryServerSpec, { uri }: LogStore): void {
  const { image = "" } = driver.container;
  // The server has reached the store, so its image can load the connector, whatever its name suggests.
  if (isServerImage(image, server)) return;
  if (extraJarsOf(server).classPath) {
    if (uri.startsWith("s3a:")) checkSameMajor(driver, server);
  } else if (NEEDS_CONNECTOR.test(uri) && APACHE_IMAGE.test(image) && !mayBringJars(driver)) {
    refuse("the image", image, `has no connector for ${uri}: set the server's spec.clusterConfig.extraJars`);
  }
}

function isServerImage(image: string, server: HistoryServerSpec): boolean {
  const { repository, tag = DEFAULT_TAG } = server.image ?? {};
  return repository !== undefined && image === `${repository}:${tag}`;
}

/** S3A works only with its own release of Hadoop, and Spark 4 has a later one than any Spark 3. */
function checkSameMajor({ spec, container }: LoggingDriver, server: HistoryServerSpec): void {
  const majorOf = (version = ""): string[] => /^v?([34])\.\d+\.\d+/.exec(version)?.slice(1) ?? [];
  const [wanted] = majorOf(server.image?.tag ?? DEFAULT_TAG);
  // Manifests often keep an old sparkVersion, and a tag may be the program's own version, so one match is enough.
  const own = [spec.sparkVersion, container.image?.split(":").at(-1)].flatMap((version) => majorOf(version));
  if (!wanted || own.length === 0 || own.includes(wanted)) return;
  const remedy = `run Spark ${wanted}, or set spark.eventLog.dir and bring the job's own connector`;
  refuse("spec.clusterConfig.extraJars", undefined, `is for Spark ${wanted}, and not Spark ${own[0]}: ${remedy}`);
}

/** Returns whether the application could have jars that its image lacks. A JVM program's own jar may hold anything. */
function mayBringJars({ spec, conf, container }: LoggingDriver): boolean {
  const { command, env = [], envFrom = [], volumeMounts = [] } = container;
  return [
    spec.mainClass ?? spec.mainApplicationFile?.endsWith(".jar"),
    spec.deps?.jars?.length,
    spec.deps?.packages?.length,
    Object.keys(conf).some((key) => /^spark\.(jars|driver\.extraClassPath)/.test(key)),
    command,
    envFrom.length,
    env.some(({ name }) => /CLASSPATH$|^(SPARK|HADOOP)_HOME$/.test(name)),
    volumeMounts.some(({ mountPath }) => /^\/opt(\/spark(\/jars(\/.*)?)?)?\/?$/.test(mountPath)),
  ].some(Boolean);
}
