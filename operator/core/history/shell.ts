// The scripts that run in a Spark image, for a history server and for the drivers that log to it.

export const SPARK_CLASS = '"${SPARK_HOME:-/opt/spark}/bin/spark-class"';

/** Returns container args that run a script through the image's entry point, which may set up the environment. */
export function shellArgs(script: string, ...words: string[]): string[] {
  return ["bash", "-ec", script, "bash", ...words];
}

/**
 * Returns a shell command that gives the user a name if it has none, because Hadoop fails without one. Apache's entry
 * point does this only for a driver or an executor. Bitnami's images keep nss_wrapper outside the linker's path.
 */
export function nameUser(writableDirectory: string): string {
  const passwd = `${writableDirectory}/passwd`;
  return `if ! id -un >/dev/null 2>&1; then
  echo "spark:x:$UID:$(id -g)::${writableDirectory}:/bin/false" > ${passwd}
  export NSS_WRAPPER_PASSWD=${passwd} NSS_WRAPPER_GROUP=/etc/group LD_PRELOAD="\${LIBNSS_WRAPPER_PATH:-libnss_wrapper.so}"
fi`;
}

/** Returns a shell command that appends entries to Spark's class path. */
export function extendClassPath(entries: string): string {
  return `export SPARK_DIST_CLASSPATH="\${SPARK_DIST_CLASSPATH:+$SPARK_DIST_CLASSPATH:}${entries}"`;
}

/**
 * Returns a script that passes its arguments to Hadoop's FsShell, which, unlike curl and the AWS CLI, ships with Spark.
 * FsShell requires a core-site.xml, so the script puts an empty one on the class path, after any in the image.
 */
export function fsShellScript(writableDirectory: string): string {
  return `echo '<configuration/>' > ${writableDirectory}/core-site.xml
${extendClassPath(writableDirectory)}
exec ${SPARK_CLASS} org.apache.hadoop.fs.FsShell "$@"`;
}
