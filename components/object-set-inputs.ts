import * as pulumi from "@pulumi/pulumi";
import { InvalidInput } from "../operator/api/invalid-input";
import { describeProblem } from "../operator/api/problem";
import { stackOwner } from "../operator/kube/ownership";
import { placeOf, type EntryArgs } from "./entry";

export interface ObjectSetArgs extends EntryArgs {
  /** How long `pulumi up` waits for it. Default 600. */
  readonly timeoutSeconds?: pulumi.Input<number>;
}

/** The inputs that say which set this is. The owner does not depend on the resource's parent. */
export function identityOf(type: string, logicalName: string, args: ObjectSetArgs): pulumi.Inputs {
  const { name, namespace } = placeOf(logicalName, args);
  const owner = pulumi
    .all([namespace, name])
    .apply((place) => stackOwner([pulumi.getProject(), pulumi.getStack(), type, ...place]));
  return {
    cluster: args.platform.cluster.connection,
    groupPrefix: args.platform.settings.groupPrefix,
    name,
    namespace,
    owner,
    timeoutSeconds: args.timeoutSeconds ?? 600,
  };
}

/** Bad arguments become an input, which the provider's `check` reports against the resource and its property. */
export async function orProblems<Built>(
  build: () => Built | Promise<Built>,
): Promise<Partial<Built> & { problems?: pulumi.dynamic.CheckFailure[] }> {
  try {
    return { ...(await build()), problems: undefined };
  } catch (error) {
    if (!(error instanceof InvalidInput)) throw error;
    const problems = error.problems.map((each) => ({ property: each.path ?? "spec", reason: describeProblem(each) }));
    return { ...({} as Partial<Built>), problems };
  }
}
