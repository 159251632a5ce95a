import type { V1Container, V1Volume, V1VolumeMount } from "@kubernetes/client-node";
import type { HistoryServerSpec } from "../../api/history-server/kind";
import { literal } from "../../api/kubernetes-syntax";

export const SPARK_CLASS = '"${SPARK_HOME:-/opt/spark}/bin/spark-class"';

const ROOT = "/opt/event-log-jars";

export interface ExtraJars {
  readonly volumes: V1Volume[];
  readonly mounts: V1VolumeMount[];
  /** Empty when there are no jars. */
  readonly classPath: string;
  /** An init container but for its image, which may be any with Spark. */
  readonly download?: Pick<V1Container, "name" | "args" | "volumeMounts">;
}

/** Goes through the image's entry point, which gives an arbitrary user the passwd entry that Hadoop needs. */
export function shellArgs(script: string, ...words: string[]): string[] {
  return ["bash", "-ec", script, "bash", ...words];
}

/** A line of script that puts entries at the end of Spark's class path. */
export function extendClassPath(entries: string): string {
  return `export SPARK_DIST_CLASSPATH="\${SPARK_DIST_CLASSPATH:+$SPARK_DIST_CLASSPATH:}${entries}"`;
}

/**
 * A script that hands its arguments to Hadoop's file system shell, which ships with every Spark, as curl and the AWS
 * CLI do not. The shell insists on a core-site.xml, so it gets an empty one, behind any that the image has.
 */
export function fsShellScript(writableDirectory: string): string {
  return `echo '<configuration/>' > ${writableDirectory}/core-site.xml
${extendClassPath(writableDirectory)}
exec ${SPARK_CLASS} org.apache.hadoop.fs.FsShell "$@"`;
}

export function extraJarsOf({ clusterConfig }: HistoryServerSpec): ExtraJars {
  const { urls = [], volume } = clusterConfig?.extraJars ?? {};
  const volumes = [
    ...(urls.length > 0 ? [{ name: "event-log-downloads", emptyDir: {} }] : []),
    ...(volume ? [{ ...volume, name: "event-log-jars" }] : []),
  ];
  const mounts = volumes.map(({ name }) => ({ name, mountPath: `${ROOT}/${name}`, readOnly: true }));
  const download = urls.length > 0 && {
    name: "download-event-log-jars",
    args: shellArgs(fsShellScript(mounts[0]!.mountPath), "-get", "-f", ...urls.map(literal), mounts[0]!.mountPath),
    volumeMounts: [{ ...mounts[0]!, readOnly: false }],
  };
  return {
    volumes,
    mounts,
    classPath: mounts.map(({ mountPath }) => `${mountPath}/*`).join(":"),
    download: download || undefined,
  };
}
