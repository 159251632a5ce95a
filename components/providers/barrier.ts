import type * as pulumi from "@pulumi/pulumi";
import { DynamicResource } from "./dynamic-resource";

/** Up to this many resources on either side are linked directly, so that a small stack has no resource that does nothing. */
const MAX_DIRECT = 10;

export const barrierProvider: pulumi.dynamic.ResourceProvider = {
  create: () => Promise.resolve({ id: "barrier", outs: {} }),
};

class Barrier extends DynamicResource {
  constructor(name: string, dependsOn: pulumi.Resource[]) {
    super("Barrier", name, {}, { dependsOn });
  }
}

/**
 * Returns a short list of resources that are ready only when all of these are. Pulumi stores each dependency, and writes
 * its whole state at every step, so many entries that each depend on many others would take a cubic time.
 */
export function allOf(name: string, resources: readonly pulumi.Resource[], dependents = 1): pulumi.Resource[] {
  return Math.max(resources.length, dependents) <= MAX_DIRECT ? [...resources] : [new Barrier(name, [...resources])];
}
