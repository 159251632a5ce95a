import type { HistoryServer, HistoryServerSpec } from "../../api/history-server/kind";
import { S3_BUCKET, S3_CONNECTION, type InlineBucket, type S3Spec } from "../../api/history-server/s3";
import { refuse } from "../../api/invalid-input";
import type { KubeClient } from "../../kube/client";

const KEY = "spec.clusterConfig.s3Bucket";

export function withBucket(spec: HistoryServerSpec, inline: InlineBucket): HistoryServerSpec {
  return { ...spec, clusterConfig: { ...spec.clusterConfig, s3Bucket: { ...spec.clusterConfig?.s3Bucket, inline } } };
}

/** The name of the S3Bucket that the server relies on. An inline bucket wins, as the first CRD demanded a reference. */
export function bucketReferenceOf({ clusterConfig }: HistoryServerSpec): string | undefined {
  return clusterConfig?.s3Bucket?.inline ? undefined : clusterConfig?.s3Bucket?.reference || undefined;
}

/** The server with a bucket that it refers to spelt out inline. Throws InvalidInput if an object is missing. */
export async function resolveBucket<Server extends HistoryServer>(client: KubeClient, server: Server): Promise<Server> {
  const name = bucketReferenceOf(server.spec);
  if (!name) return server;
  const { namespace } = server.metadata;
  const missing = (kind: string): string =>
    `names no ${kind} in ${namespace}: create it (the stack's crds.s3 installs the kind)`;
  const bucket =
    (await client.get(S3_BUCKET, { namespace, name })) ?? refuse(`${KEY}.reference`, name, missing("S3Bucket"));
  const { bucketName, reference, credential } = bucket.spec;
  const connection = reference
    ? ((await client.get(S3_CONNECTION, { namespace, name: reference })) ??
      refuse(`spec.reference of S3Bucket ${name}`, reference, missing("S3Connection")))
    : undefined;
  const { endpoint, region, ssl, pathStyle, credential: shared } = connection?.spec ?? {};
  const keys = Object.values(credential ?? {}).some(Boolean) ? credential : shared;
  return {
    ...server,
    spec: withBucket(server.spec, { bucket: bucketName, endpoints: endpoint, region, ssl, pathStyle, ...keys }),
  };
}

export function checkBucket({ inline }: S3Spec = {}): void {
  if (Boolean(inline?.accessKey) !== Boolean(inline?.secretKey))
    refuse(KEY, undefined, "has only one of accessKey and secretKey: set both");
  if (inline?.accessKey && inline.existSecret) refuse(KEY, undefined, "has both keys and existSecret: keep one");
}

/** Hadoop's S3A properties, without their prefix and without keys. */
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
