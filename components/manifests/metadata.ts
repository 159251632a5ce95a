import type * as pulumi from "@pulumi/pulumi";
import { OPERATOR_NAME, type AccountSettings } from "../../operator/settings";
import { STACK_FIELD_MANAGER } from "../providers/connect";

export interface Metadata {
  readonly name: pulumi.Input<string>;
  readonly namespace?: pulumi.Input<string>;
  readonly labels?: Record<string, pulumi.Input<string>>;
  readonly annotations?: Record<string, pulumi.Input<string>>;
}

/** A service account whose annotations may be Outputs, such as the role of a cloud identity. */
export interface AccountArgs extends Omit<AccountSettings, "annotations"> {
  readonly annotations: Record<string, pulumi.Input<string>>;
}

/** The stack wins over edits by hand, under one field manager, so that a later `up` takes back what destroy kept. */
export function applied(metadata: Metadata): Metadata {
  const annotations = { "pulumi.com/patchForce": "true", "pulumi.com/patchFieldManager": STACK_FIELD_MANAGER };
  return { ...metadata, annotations: { ...metadata.annotations, ...annotations } };
}

/** Metadata of a part of the install itself. */
export function installed(metadata: Metadata): Metadata {
  return applied({ ...metadata, labels: { ...metadata.labels, "app.kubernetes.io/part-of": OPERATOR_NAME } });
}
