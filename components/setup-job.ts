import * as pulumi from "@pulumi/pulumi";
import { parseInput, refuse } from "../operator/api/invalid-input";
import { byId } from "../operator/kube/object-set";
import { setupJobSpecSchema, type SetupJobSpec } from "./config/setup-job-schema";
import { onPlatform, placeOf, type DeepInput } from "./entry";
import { buildSetupJob, setupAccountName } from "./manifests/setup-job";
import { identityOf, orProblems, type ObjectSetArgs } from "./object-set-inputs";
import { DynamicResource } from "./providers/dynamic-resource";

const TYPE = "SetupJob";

export interface SetupJobArgs extends ObjectSetArgs {
  /** See docs/setup-jobs.md. It ends up in a Job and a ConfigMap, so nothing in it may be secret. */
  readonly spec: DeepInput<SetupJobSpec>;
}

/**
 * A one-off Job. `pulumi up` waits for it, and runs it again when its spec, or a Secret or ConfigMap that it reads,
 * changes.
 */
export class SetupJob extends DynamicResource {
  /** The name of the Job's own service account, to which more roles can be bound. */
  readonly serviceAccount: pulumi.Output<string>;

  constructor(name: string, args: SetupJobArgs, opts?: pulumi.CustomResourceOptions) {
    const { settings, nodeImage } = args.platform;
    const spec = pulumi.output(args.spec as pulumi.Input<object>);
    const place = placeOf(name, args);
    const built = pulumi.output({ place, spec, isSecret: pulumi.isSecret(spec) }).apply((given) =>
      orProblems(() => {
        if (given.isSecret)
          refuse("spec", undefined, "holds a secret, which the Job would show: put it in a Secret, and name that");
        const config = parseInput(setupJobSpecSchema, given.spec, { root: "spec" });
        const objects = buildSetupJob(given.place, config, { common: settings.common, nodeImage });
        return { objects: byId(objects.slice(0, -1)), job: objects.at(-1) };
      }),
    );
    const { objects, job, problems } = pulumi.unsecret(built);
    const inputs = { ...identityOf(TYPE, name, args), objects, job, problems };
    super(TYPE, name, inputs, onPlatform(args, opts));
    // This Output must not depend on the resource, or a binding could be created only after the Job that needs it.
    this.serviceAccount = pulumi.output(place.name).apply(setupAccountName);
  }
}
