import { z } from "zod";
import type { CustomKind } from "../crd";
import { flag, integer, matching, objectName, shortText, text } from "../fields";
import type { Kind, StoredMeta } from "../kinds";

const bucketName = matching(/^[\w][-\w.]*$/, "is not a bucket's name: leave out the scheme and any path");

const keyFields = {
  accessKey: text.describe("S3 access key. Pods receive it only through a Secret."),
  secretKey: text.describe("S3 secret key. Pods receive it only through a Secret."),
  existSecret: objectName.describe(
    "An existing Secret with the keys ACCESS_KEY and SECRET_KEY, to use instead of accessKey and secretKey.",
  ),
};

const connectionFields = {
  region: shortText.describe("Region of the bucket. Default us-east-1."),
  ssl: flag.describe(
    "Use TLS for an endpoint written without a scheme. Default false; connections to AWS always use TLS.",
  ),
  pathStyle: flag.describe("Put the bucket name in the URL's path instead of its host name. Default false."),
};

const endpoint = shortText.describe("Endpoint of the object store, as host:port or a URL. Default AWS.");
const credential = z
  .strictObject(keyFields)
  .partial()
  .describe("Credentials for the object store. Without them, the pod's cloud identity is used.");

export const s3Schema = z
  .strictObject({
    maxConnect: integer(1).describe("Maximum number of connections to the object store. Default 20."),
    pathStyle_access: flag.describe("Use path-style access, regardless of the bucket's own pathStyle."),
    inline: z
      .strictObject({ endpoints: endpoint, ...connectionFields, ...keyFields })
      .partial()
      .extend({ bucket: bucketName.describe("Name of the bucket.") })
      .describe("The bucket and its connection settings. An alternative to reference."),
    reference: shortText.describe("Name of an S3Bucket in the same namespace. An alternative to inline."),
  })
  .partial();

const bucketSpecSchema = z.strictObject({
  bucketName: bucketName.describe("Name of the bucket."),
  reference: objectName
    .optional()
    .describe("Name of the S3Connection for the bucket's object store. Without one, the store is AWS."),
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
