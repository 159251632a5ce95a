// A stack may declare hundreds of jobs. With a backend of files, Pulumi writes its whole state at every step, so they
// are declared with as few steps as possible, and with those steps as early as possible, while the state is small.
import * as pulumi from "@pulumi/pulumi";
import type { Platform } from "./entry";
import { allOf } from "./providers/barrier";
import { ScheduledSparkApplication } from "./scheduled-spark-application";
import { SparkApplication } from "./spark-application";

/** The component has no outputs, and registering even none is a step. */
export class StackApplication extends SparkApplication {
  protected override registerOutputs(): void {}
}

/** The component has no outputs, and registering even none is a step. */
export class StackSchedule extends ScheduledSparkApplication {
  protected override registerOutputs(): void {}
}

export interface JobOrder {
  readonly platform: Platform;
  readonly opts: pulumi.ComponentResourceOptions;
}

/**
 * Returns the platform and the options with which a job's component is created at once, while its children wait for the
 * platform and for these entries of it. The library's components wait themselves, since a program may add children.
 */
export function jobsAfter(platform: Platform, entries: pulumi.Resource[]): JobOrder {
  // An entry waits for the platform, so whatever waits for an entry need not name the platform again.
  const dependsOn = entries.length > 0 ? allOf("before-jobs", entries) : [...platform.prerequisites];
  const delayChild: pulumi.ResourceTransformation = ({ props, opts }) =>
    opts.parent && { props, opts: pulumi.mergeOptions(opts, { dependsOn }) };
  return { platform: { ...platform, prerequisites: [] }, opts: { transformations: [delayChild] } };
}
