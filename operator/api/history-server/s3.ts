import { z } from "zod";
import type { CustomKind } from "../crd";
import { flag, integer, matching, objectName, text } from "../fields";
import type { Kind, StoredMeta } from "../kinds";

const bucketName = matching(/^[\w][-\w.]*$/, "is not a bucket's name: leave out the scheme and any path");

const keyFields = {
  accessKey: text.describe("Access key. It reaches pods only through a Secret."),
  secretKey: text.describe("Secret key, likewise."),
  existSecret: objectName.describe("Or an existing Secret with the keys ACCESS_KEY and SECRET_KEY."),
};

const connectionFields = {
  region: text.describe("Region of the bucket. Default us-east-1."),
  ssl: flag.describe("Use TLS for an endpoint written without a scheme. Default false; AWS always uses it."),
  pathStyle: flag.describe("Put the bucket in the path and not in the host name. Default false."),
};

const endpoint = text.describe("The object store, as host:port or a URL. Default AWS.");
const credential = z.strictObject(keyFields).partial().describe("Keys. Without any, the pod's cloud identity is used.");

export const s3Schema = z
  .strictObject({
    maxConnect: integer(1).describe("Most connections to the store. Default 20."),
    pathStyle_access: flag.describe("Path-style access, whatever the bucket's own setting says."),
    inline: z
      .strictObject({ endpoints: endpoint, ...connectionFields, ...keyFields })
      .partial()
      .extend({ bucket: bucketName.describe("Name of the bucket.") })
      .describe("The bucket, spelt out."),
    reference: text.describe("Or the name of an S3Bucket in the same namespace."),
  })
  .partial();

const bucketSpecSchema = z.strictObject({
  bucketName: bucketName.describe("Name of the bucket."),
  reference: objectName.optional().describe("The S3Connection of its store. Default AWS."),
  credential: credential.optional(),
});

const connectionSpecSchema = z.strictObject({ endpoint, ...connectionFields, credential }).partial();

export type S3Spec = z.output<typeof s3Schema>;
export type InlineBucket = NonNullable<S3Spec["inline"]>;

export const S3_BUCKET: Kind<{ metadata: StoredMeta; spec: z.output<typeof bucketSpecSchema> }> & CustomKind = {
  apiVersion: "zncdata.dev/v1alpha1",
  kind: "S3Bucket",
  plural: "s3buckets",
  description: "A bucket that history servers can refer to by name.",
  spec: bucketSpecSchema,
};

export const S3_CONNECTION: Kind<{ metadata: StoredMeta; spec: z.output<typeof connectionSpecSchema> }> & CustomKind = {
  apiVersion: "zncdata.dev/v1alpha1",
  kind: "S3Connection",
  plural: "s3connections",
  description: "An object store that buckets can refer to by name.",
  spec: connectionSpecSchema,
};
