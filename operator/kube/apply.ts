// How the operator and the dynamic providers keep an object as they built it.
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
  /** The object as the API server has it, if it exists. */
  readonly live: Stored<Model> | undefined;
  /** By default, an object is current if it has the content hash of `wanted`. */
  readonly isCurrent?: (live: Stored<Model>) => boolean;
  /** Others also write this object, so the fields that they have added stay. */
  readonly isShared?: boolean;
}

/** Annotates an object with a hash of itself, so that its metadata alone tells whether a stored copy is current. */
export function withContentHash<Given extends Built>(object: Given): Given & Required<Built> {
  const annotations = { ...object.metadata?.annotations, [ANNOTATIONS.contentHash]: contentHash(object) };
  return { ...object, metadata: { ...object.metadata, annotations } };
}

export function contentHashOf({ metadata }: { metadata?: Pick<V1ObjectMeta, "annotations"> }): string | undefined {
  return metadata?.annotations?.[ANNOTATIONS.contentHash];
}

/** Applies the object server-side, unless it is current. Gives the object as it is then stored. */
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
