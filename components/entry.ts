import * as pulumi from "@pulumi/pulumi";
import type { OperatorSettings } from "../operator/api/install/settings";
import type { Cluster } from "./cluster";
import { namespaceOf } from "./config/entries";

/** A value in which any part, at any depth, may be an Output. */
export type DeepInput<Value> = pulumi.Input<
  Value extends readonly (infer Item)[]
    ? DeepInput<Item>[]
    : Value extends object
      ? { [Key in keyof Value]: DeepInput<Value[Key]> }
      : Value
>;

/**
 * An install on which routes, history servers and applications are declared: a SparkPlatform or `existingPlatform()`.
 */
export interface Platform {
  readonly cluster: Cluster;
  readonly settings: OperatorSettings;
  /** A stock Node image, on which set-up Jobs run by default. */
  readonly nodeImage: string;
  /** The resources that must be ready before anything is declared on the platform. */
  readonly prerequisites: readonly pulumi.Resource[];
  /** The namespaces in which the platform manages a quota, which a preview reads. */
  readonly quotaNamespaces?: readonly string[];
  /** Returns the namespace for the entry of this logical name, which names none. Default: the first job namespace. */
  namespaceFor?(entry: string): pulumi.Input<string>;
}

export interface EntryArgs {
  readonly platform: Platform;
  /** The name in the cluster. Default: the Pulumi resource's name. */
  readonly name?: pulumi.Input<string>;
  /** The namespace in the cluster. Default: the job namespace that was first when the platform was installed. */
  readonly namespace?: pulumi.Input<string>;
}

export function placeOf(logicalName: string, args: EntryArgs): Record<"name" | "namespace", pulumi.Input<string>> {
  const { platform } = args;
  const namespace = args.namespace ?? platform.namespaceFor?.(logicalName) ?? namespaceOf(platform.settings);
  return { name: args.name ?? logicalName, namespace };
}

export function onPlatform(
  { platform }: Pick<EntryArgs, "platform">,
  opts: pulumi.ResourceOptions | undefined,
): pulumi.ResourceOptions {
  return pulumi.mergeOptions({ dependsOn: [...platform.prerequisites] }, opts);
}
