import type { CustomKind } from "../../operator/api/crd";
import { S3_BUCKET, S3_CONNECTION } from "../../operator/api/history-server/s3";
import { ADMITTED_KINDS } from "../../operator/api/install/served-kinds";

/** The kinds whose CRDs an install needs. */
export function kindsOf({ s3 }: { s3: boolean }): CustomKind[] {
  return [...ADMITTED_KINDS, ...(s3 ? [S3_BUCKET, S3_CONNECTION] : [])];
}
