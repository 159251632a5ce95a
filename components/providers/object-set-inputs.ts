import * as pulumi from "@pulumi/pulumi";
import { InvalidInput } from "../../operator/api/invalid-input";
import type { KubeObject } from "../../operator/api/kinds";
import { idOf } from "../../operator/kubernetes/object-set";
import { stackOwner } from "../../operator/kubernetes/ownership";
import type { Cluster } from "../cluster";

export interface ObjectSetArgs {
  readonly cluster: Cluster;
  readonly name: pulumi.Input<string>;
  readonly namespace: pulumi.Input<string>;
  /** How long `pulumi up` waits for it. Default 600. */
  readonly timeoutSeconds?: pulumi.Input<number>;
}

/** The inputs that say which set this is. The owner does not depend on the resource's logical name or parent. */
export function identityOf(
  type: string,
  { cluster, name, namespace, timeoutSeconds = 600 }: ObjectSetArgs,
): pulumi.Inputs {
  const owner = pulumi
    .all([namespace, name])
    .apply((place) => stackOwner([pulumi.getProject(), pulumi.getStack(), type, ...place]));
  return { cluster: cluster.connection, name, namespace, owner, timeoutSeconds };
}

export function byId(objects: readonly KubeObject[]): Record<string, KubeObject> {
  return Object.fromEntries(objects.map((object) => [idOf(object), object]));
}

/** Bad arguments become an input, which the provider's `check` reports against the resource and its property. */
export async function orProblems<Built>(
  build: () => Built | Promise<Built>,
): Promise<Partial<Built> & { problems?: string[] }> {
  try {
    return { ...(await build()), problems: undefined };
  } catch (error) {
    if (!(error instanceof InvalidInput)) throw error;
    return { ...({} as Partial<Built>), problems: [...error.problems] };
  }
}
