// A stack may declare hundreds of applications. With a backend of files, Pulumi writes its whole state at every step,
// so their components are created first, while the state is small.
import * as pulumi from "@pulumi/pulumi";
import type { Platform } from "./entry";
import { allOf } from "./providers/barrier";

export interface DelayedChildren {
  readonly platform: Platform;
  readonly opts: pulumi.ComponentResourceOptions;
}

/**
 * Returns arguments that let an application's component register at once, while only its children wait for the platform
 * and for `entries`. In the library the component itself waits, because a program may add children to it.
 */
export function delayChildrenUntil(platform: Platform, entries: pulumi.Resource[]): DelayedChildren {
  // An entry waits for the platform, so whatever waits for an entry need not name the platform again.
  const dependsOn = entries.length > 0 ? allOf("before-jobs", entries) : [...platform.prerequisites];
  const delayChild: pulumi.ResourceTransformation = ({ props, opts }) =>
    opts.parent && { props, opts: pulumi.mergeOptions(opts, { dependsOn }) };
  return { platform: { ...platform, prerequisites: [] }, opts: { transformations: [delayChild] } };
}
