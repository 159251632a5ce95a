// The operator and the dynamic providers both use this module to keep a live object equal to the one they built.
import type { V1ObjectMeta } from "@kubernetes/client-node";
import { contentHash } from "../api/content-hash";
import type { Kind, Stored } from "../api/kinds";
import { ANNOTATIONS } from "../api/labels";
import type { KubeClient } from "./client";
import { takeOverFields } from "./drift";

interface Built {
  readonly metadata?: V1ObjectMeta;
}

export interface Child<Model> {
  readonly kind: Kind<Model>;
  readonly wanted: Built;
  /** The live object, if it exists. */
  readonly live: Stored<Model> | undefined;
  /** By default, an object is current if it has the content hash of `wanted`. */
  readonly isCurrent?: (live: Stored<Model>) => boolean;
  /** True if others also write this object, so the fields that they added must be kept. */
  readonly isShared?: boolean;
}

/** Annotates an object with its own hash, so that metadata alone shows whether a stored copy is current. */
export function withContentHash<Given extends Built>(object: Given): Given & Required<Built> {
  const annotations = { ...object.metadata?.annotations, [ANNOTATIONS.contentHash]: contentHash(object) };
  return { ...object, metadata: { ...object.metadata, annotations } };
}

export function contentHashOf({ metadata }: { metadata?: Pick<V1ObjectMeta, "annotations"> }): string | undefined {
  return metadata?.annotations?.[ANNOTATIONS.contentHash];
}

/** Applies the object server-side unless it is current, and returns the stored object. */
export async function applyIfChanged<Model>(client: KubeClient, child: Child<Model>): Promise<Stored<Model>> {
  const { kind, wanted, live, isShared, isCurrent = (each) => contentHashOf(each) === contentHashOf(wanted) } = child;
  if (live && isCurrent(live)) return live;
  const managedFields = live && !isShared && takeOverFields(live, client.fieldManager);
  if (managedFields) {
    const { resourceVersion } = live.metadata;
    await client.mergePatch(kind, live.metadata, { metadata: { managedFields, resourceVersion } });
  }
  return client.apply(kind, wanted, { fieldValidation: "Strict" });
}
