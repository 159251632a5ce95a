// Checks the URIs of a program and its dependencies against what the driver's spark-submit does with them.
import type { Context } from "./context";

/** Schemes that people try for Kubernetes objects and repositories, and for which Hadoop has no file system. */
const NO_FILE_SYSTEM = ["configmap", "secret", "pvc", "volume", "git", "docker"];
/** Java's URI class rejects these, and Spark then treats the whole text as the path of a local file. */
const ILLEGAL = /[\s"<>\\^`{|}]|%(?![0-9a-f]{2})/i;
/** Spark expands wildcards only on Hadoop's file systems. */
const UNEXPANDED_WILDCARD = /^(local|https?|ftp):[^?*]*\*/i;

export function checkUri(context: Context, field: string, uri: string): void {
  const remedy = problemWith(context, uri);
  if (remedy) context.findings.refuse(field, redactUri(uri), remedy);
}

function problemWith({ conf }: Context, uri: string): string | undefined {
  const scheme = /^([a-z][-+.a-z0-9]*):./i.exec(uri)?.[1]?.toLowerCase();
  const advice = "write local:///path for a file in the image or on a volume, or a URI that the driver can fetch";
  if (!scheme || scheme === "file") return `is a local file, which the operator cannot read: ${advice}`;
  if (NO_FILE_SYSTEM.includes(scheme) && !conf.has(`spark.hadoop.fs.${scheme}.impl`))
    return `has a scheme that Spark cannot fetch: ${advice}`;
  const [illegal] = ILLEGAL.exec(uri) ?? [];
  if (illegal) return `is not a URI: write ${JSON.stringify(illegal)} as ${encodeURIComponent(illegal)}`;
  // The kubelet expands a variable in the driver's arguments, so its value may complete the URI.
  return uri.includes("$(") ? undefined : problemWithHost(scheme, uri.slice(scheme.length + 1));
}

function problemWithHost(scheme: string, rest: string): string | undefined {
  const hasHost = /^\/\/[^/]/.test(rest);
  if (/^(https?|ftp)$/.test(scheme) && !hasHost) return `has no host: write ${scheme}://host/path`;
  if (scheme !== "local" || rest.startsWith("//localhost/") || (rest.startsWith("/") && !hasHost)) return undefined;
  const fault = hasHost ? "starts with a host, which Spark ignores" : "has a relative path, which Spark cannot open";
  return `${fault}: write local:/// and then the whole path`;
}

/** Checks one URI in the list that the property `key` holds. */
export function checkDependency(context: Context, key: string, uri: string): void {
  const { conf, findings } = context;
  const field = conf.originOf(key);
  checkUri(context, field, uri);
  if (UNEXPANDED_WILDCARD.test(uri)) {
    const classPath = ", or put the directory in spark.driver.extraClassPath and spark.executor.extraClassPath";
    const remedy = `has a wildcard, which Spark does not expand here: list each file${key === "spark.jars" ? classPath : ""}`;
    findings.warn(field, redactUri(uri), remedy);
  }
  if (key === "spark.archives" && /^local:/i.test(uri)) {
    const remedy = "is unpacked by the driver only: unpack it in the image, or give a URI such as s3a:// or https://";
    findings.warn(field, uri, remedy);
  }
}

/** Removes the user info and the query from a URI, because they may contain credentials. */
export function redactUri(uri: string): string {
  return uri.replace(/\/\/[^/]*@/, "//").replace(/\?.*/s, "");
}
