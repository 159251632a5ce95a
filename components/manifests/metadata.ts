import type * as pulumi from "@pulumi/pulumi";
import type { Prefixed } from "../../operator/api/group-prefix";
import { installName, type AccountSettings } from "../../operator/api/install/settings";
import { STACK_FIELD_MANAGER } from "../../operator/kube/connect";

export interface Metadata {
  readonly name: pulumi.Input<string>;
  readonly namespace?: pulumi.Input<string>;
  readonly labels?: Record<string, pulumi.Input<string>>;
  readonly annotations?: Record<string, pulumi.Input<string>>;
}

/** A whole object of the install, which a component declares or `spark-operator render` writes. */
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

/** The stack wins over edits by hand, under one field manager, so that a later `up` takes back what destroy kept. */
export function forceApply(metadata: Metadata): Metadata {
  const annotations = { "pulumi.com/patchForce": "true", "pulumi.com/patchFieldManager": STACK_FIELD_MANAGER };
  return { ...metadata, annotations: { ...metadata.annotations, ...annotations } };
}

/** Metadata of a part of the install itself. */
export function installMetadata(metadata: Metadata, install = NO_PREFIX): Metadata {
  return forceApply({ ...metadata, labels: { ...metadata.labels, ...partOf(install) } });
}

/** The arguments of the Pulumi resource for an object. Its class adds the kind. */
export function argsOf<Args>({ apiVersion, kind, metadata, ...body }: InstallObject, install: Prefixed): Args {
  return { ...body, metadata: installMetadata(metadata, install) } as Args;
}
