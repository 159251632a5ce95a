// The operator and the dynamic providers both use this module to keep a live object equal to the one they built.
import { contentHashOf, type Built } from "../api/hash-annotation";
import type { Kind, Stored } from "../api/kinds";
import type { KubeClient } from "./client";
import { takeOverFields } from "./drift";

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
