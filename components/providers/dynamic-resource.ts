import type * as pulumi from "@pulumi/pulumi";

/** The module in each dynamic resource's type token. */
export const PROVIDER_MODULE = "spark-operator";

export type Inputs<Plain> = { readonly [Key in keyof Plain]: pulumi.Input<Plain[Key]> };
