import type { V1Container, V1Volume, V1VolumeMount } from "@kubernetes/client-node";
import type { HistoryServerSpec } from "../api/history-server/kind";

export const SPARK_CLASS = '"${SPARK_HOME:-/opt/spark}/bin/spark-class"';
/** Hadoop's file system shell ships with every Spark, which curl and the AWS CLI do not. */
export const FS_SHELL = `${SPARK_CLASS} org.apache.hadoop.fs.FsShell`;

const ROOT = "/opt/event-log-jars";

export interface ExtraJars {
  readonly volumes: V1Volume[];
  readonly mounts: V1VolumeMount[];
  /** Empty when there are no jars. */
  readonly classPath: string;
  /** An init container but for its image, which may be any with Spark. */
  readonly download?: Pick<V1Container, "name" | "args" | "volumeMounts">;
}

/** Kubernetes would expand `$(NAME)` in a container's arguments and variables. */
export function literal(text: string): string {
  return text.replaceAll("$", () => "$$");
}

/** Goes through the image's entry point, which gives an arbitrary user the passwd entry that Hadoop needs. */
export function shellArgs(script: string, ...words: string[]): string[] {
  return ["bash", "-ec", script, "bash", ...words];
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
    args: shellArgs(`exec ${FS_SHELL} -get -f "$@"`, ...urls.map(literal), mounts[0]!.mountPath),
    volumeMounts: [{ ...mounts[0]!, readOnly: false }],
  };
  return {
    volumes,
    mounts,
    classPath: mounts.map(({ mountPath }) => `${mountPath}/*`).join(":"),
    download: download || undefined,
  };
}
