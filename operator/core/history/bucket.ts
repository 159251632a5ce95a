import type { HistoryServerSpec } from "../../api/history-server/kind";
import { type InlineBucket, type S3Spec } from "../../api/history-server/s3";
import { refuse } from "../../api/invalid-input";

export const BUCKET_KEY = "spec.clusterConfig.s3Bucket";

export function withBucket(spec: HistoryServerSpec, inline: InlineBucket): HistoryServerSpec {
  return { ...spec, clusterConfig: { ...spec.clusterConfig, s3Bucket: { ...spec.clusterConfig?.s3Bucket, inline } } };
}

/**
 * Returns the name of the S3Bucket that the server uses. An inline bucket wins over a reference, because the first
 * version of the CRD required a reference even with an inline bucket.
 */
export function bucketReferenceOf({ clusterConfig }: HistoryServerSpec): string | undefined {
  return clusterConfig?.s3Bucket?.inline ? undefined : clusterConfig?.s3Bucket?.reference || undefined;
}

export function checkBucket({ inline }: S3Spec = {}): void {
  if (Boolean(inline?.accessKey) !== Boolean(inline?.secretKey))
    refuse(BUCKET_KEY, undefined, "has only one of accessKey and secretKey: set both");
  if (inline?.accessKey && inline.existSecret) refuse(BUCKET_KEY, undefined, "has both keys and existSecret: keep one");
}

/** Returns Hadoop's S3A properties, without the `fs.s3a.` prefix and without credentials. */
export function s3aOptions({ inline, maxConnect = 20, pathStyle_access }: S3Spec): Record<string, string> {
  const { endpoints, region = "us-east-1", ssl = false, pathStyle = false } = inline!;
  return {
    ...(endpoints && { endpoint: endpoints }),
    "endpoint.region": region,
    "connection.ssl.enabled": String(ssl || !endpoints || endpoints.startsWith("https:")),
    "path.style.access": String(pathStyle || pathStyle_access === true),
    "connection.maximum": String(maxConnect),
  };
}
