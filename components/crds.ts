import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { buildCrd, type CustomKind } from "../operator/api/crd";
import { installMetadata } from "./manifests/metadata";

export interface SparkCrdsArgs {
  readonly kinds: readonly CustomKind[];
  /** Whether destroy keeps the CRDs. Deleting a CRD deletes its objects, which kills running applications. */
  readonly keepOnDestroy: boolean;
  readonly groupPrefix?: string;
}

/**
 * Installs the CRDs, and waits until the API server serves them.
 *
 * Advanced: `SparkPlatform` creates this component for you.
 */
export class SparkCrds extends pulumi.ComponentResource {
  constructor(
    name: string,
    { kinds, keepOnDestroy, groupPrefix }: SparkCrdsArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    super("spark-operator:index:SparkCrds", name, {}, opts);
    for (const kind of kinds) {
      const { metadata, spec } = buildCrd(kind, { groupPrefix });
      const annotations = { ...metadata.annotations, "pulumi.com/waitFor": "condition=Established" };
      new k8s.apiextensions.v1.CustomResourceDefinition(
        `${name}-${kind.plural}`,
        {
          metadata: installMetadata({ ...metadata, annotations }, { groupPrefix }),
          spec: spec as object as k8s.types.input.apiextensions.v1.CustomResourceDefinitionSpec,
        },
        { parent: this, retainOnDelete: keepOnDestroy },
      );
    }
    this.registerOutputs();
  }
}
