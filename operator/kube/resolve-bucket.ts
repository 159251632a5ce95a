import type { HistoryServer } from "../api/history-server/kind";
import { S3_BUCKET, S3_CONNECTION } from "../api/history-server/s3";
import { refuse } from "../api/invalid-input";
import { BUCKET_KEY, bucketReferenceOf, withBucket } from "../core/history";
import type { KubeReader } from "./client";

/** Returns the server with its S3Bucket reference inlined. Throws InvalidInput if a referenced object is missing. */
export async function resolveBucket<Server extends HistoryServer>(client: KubeReader, server: Server): Promise<Server> {
  const name = bucketReferenceOf(server.spec);
  if (!name) return server;
  const { namespace } = server.metadata;
  const missing = (kind: string): string =>
    `names no ${kind} in ${namespace}: create it (the stack's crds.s3 installs the kind)`;
  const bucket =
    (await client.get(S3_BUCKET, { namespace, name })) ?? refuse(`${BUCKET_KEY}.reference`, name, missing("S3Bucket"));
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
