import type { V1ObjectMeta } from "@kubernetes/client-node";
import { contentHash } from "./content-hash";
import { ANNOTATIONS } from "./labels";

export interface Built {
  readonly metadata?: V1ObjectMeta;
}

/** Annotates an object with its own hash, so that metadata alone shows whether a stored copy is current. */
export function withContentHash<Given extends Built>(object: Given): Given & Required<Built> {
  const annotations = { ...object.metadata?.annotations, [ANNOTATIONS.contentHash]: contentHash(object) };
  return { ...object, metadata: { ...object.metadata, annotations } };
}

export function contentHashOf({ metadata }: { metadata?: Pick<V1ObjectMeta, "annotations"> }): string | undefined {
  return metadata?.annotations?.[ANNOTATIONS.contentHash];
}
