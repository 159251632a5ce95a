import type * as pulumi from "@pulumi/pulumi";
import type { Prefixed } from "../../operator/api/group-prefix";
import type { AccountSettings } from "../../operator/api/install/options";
import { installName } from "../../operator/api/install/settings";
import { STACK_FIELD_MANAGER } from "../../operator/kube/connect";

export interface Metadata {
  readonly name: pulumi.Input<string>;
  readonly namespace?: pulumi.Input<string>;
  readonly labels?: Record<string, pulumi.Input<string>>;
  readonly annotations?: Record<string, pulumi.Input<string>>;
}

/** A complete object of the install, which a component declares or `spark-operator render` writes. */
export interface InstallObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: Metadata & { readonly name: string };
  readonly [field: string]: unknown;
}

/** A service account whose annotations may be Outputs, such as the role of a cloud identity. */
export interface AccountArgs extends Omit<AccountSettings, "annotations"> {
  readonly annotations: Record<string, pulumi.Input<string>>;
}

export const NO_PREFIX: Prefixed = { groupPrefix: undefined };

export function partOf(install: Prefixed): Record<string, string> {
  return { "app.kubernetes.io/part-of": installName(install) };
}

/**
 * Adds the annotations that make Pulumi overwrite manual edits. The field manager is fixed, so that a later `up` can
 * adopt the objects that a destroy kept.
 */
export function forceApply(metadata: Metadata): Metadata {
  const annotations = { "pulumi.com/patchForce": "true", "pulumi.com/patchFieldManager": STACK_FIELD_MANAGER };
  return { ...metadata, annotations: { ...metadata.annotations, ...annotations } };
}

/** Returns the metadata for one of the install's own objects, which is labelled as part of it and force-applied. */
export function installMetadata(metadata: Metadata, install = NO_PREFIX): Metadata {
  return forceApply({ ...metadata, labels: { ...metadata.labels, ...partOf(install) } });
}
