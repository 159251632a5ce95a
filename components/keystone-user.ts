import * as pulumi from "@pulumi/pulumi";
import { parseInput } from "../operator/api/invalid-input";
import { keystoneUserSpecSchema, type KeystoneUserSpec } from "./config/keystone-user-schema";
import { orRunError } from "./config/run-error";
import type { DeepInput } from "./entry";
import { keystoneUserJob } from "./manifests/keystone-user";
import type { ObjectSetArgs } from "./object-set-inputs";
import { SetupJob } from "./setup-job";

export interface KeystoneUserArgs extends Omit<ObjectSetArgs, "name"> {
  /** See docs/setup-jobs.md. The service defaults to the resource's name. */
  readonly spec?: DeepInput<KeystoneUserSpec>;
}

/** Creates an OpenStack Keystone user with its domain, project, password and roles. Destroy leaves them in Keystone. */
export class KeystoneUser extends pulumi.ComponentResource {
  readonly jobName: pulumi.Output<string>;

  constructor(name: string, args: KeystoneUserArgs, opts?: pulumi.ComponentResourceOptions) {
    super("spark-operator:index:KeystoneUser", name, {}, opts);
    const job = pulumi
      .output((args.spec ?? {}) as pulumi.Input<object>)
      .apply((spec) =>
        orRunError(`KeystoneUser ${name}`, () =>
          keystoneUserJob(name, parseInput(keystoneUserSpecSchema, spec, { root: "spec" })),
        ),
      );
    this.jobName = job.name;
    new SetupJob(name, { ...args, name: job.name, spec: job.spec }, { parent: this });
    this.registerOutputs({ jobName: this.jobName });
  }
}
