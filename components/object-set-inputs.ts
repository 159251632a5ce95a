import * as pulumi from "@pulumi/pulumi";
import { InvalidInput } from "../operator/api/invalid-input";
import { describeProblem } from "../operator/api/problem";
import { stackOwner } from "../operator/api/ownership";
import { placeOf, type EntryArgs } from "./entry";

export interface ObjectSetArgs extends EntryArgs {
  /** How long `pulumi up` waits for the resource to be ready. Default 600. */
  readonly timeoutSeconds?: pulumi.Input<number>;
}

/**
 * Returns the inputs that identify an object set. The owner ID ignores the resource's parent, so reparenting keeps it.
 */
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

/**
 * Runs `build`, and turns InvalidInput into a `problems` input. The provider's `check` then reports each problem
 * against the resource and its property.
 */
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
