import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { prefixedKind } from "../operator/api/group-prefix";
import { parseInput } from "../operator/api/invalid-input";
import { plainKind } from "../operator/api/kinds";
import { SPARK_APPLICATION } from "../operator/api/spark-application/kind";
import { runHash } from "../operator/api/spark-application/parse";
import { applicationSpecSchema, type ApplicationSpec } from "../operator/api/spark-application/spec";
import { checkDeclaredApplication } from "./config/check-declared-application";
import { orRunError } from "./config/run-error";
import { onPlatform, placeOf, type DeepInput, type EntryArgs } from "./entry";
import { forceApply } from "./manifests/metadata";
import { ApplicationResult } from "./providers/application-result";

export interface SparkApplicationArgs extends EntryArgs {
  readonly labels?: Record<string, pulumi.Input<string>>;
  readonly annotations?: Record<string, pulumi.Input<string>>;
  /** See docs/reference/sparkapplication.md. The spec must not set timeToLiveSeconds. */
  readonly spec: DeepInput<ApplicationSpec>;
  /** Make `pulumi up` wait for the application to finish, and fail if the application fails. */
  readonly wait?: boolean;
  /** How long `pulumi up` waits when `wait` is true. Default 3600. */
  readonly timeoutSeconds?: pulumi.Input<number>;
}

/**
 * An application that the stack submits. Once finished, it runs again only if its spec changes. Its URL and event log
 * directory are fixed at submission, so make it depend on the route and the history server that it should use.
 */
export class SparkApplication extends pulumi.ComponentResource {
  constructor(name: string, args: SparkApplicationArgs, opts?: pulumi.ComponentResourceOptions) {
    super("spark-operator:index:SparkApplication", name, {}, onPlatform(args, opts));
    const { platform, labels, annotations, wait, timeoutSeconds = 3600 } = args;
    const place = placeOf(name, args);
    const checked = pulumi
      .output({ ...place, typed: args.spec as pulumi.Input<object> })
      .apply(({ typed, ...metadata }) =>
        orRunError(`SparkApplication ${name}`, () => ({
          hash: runHash(checkDeclaredApplication(metadata, { spec: typed, wait }, platform.settings)),
          // The spec is sent without defaults, because the webhook adds them.
          spec: parseInput(applicationSpecSchema, typed),
        })),
      );
    const served = plainKind(prefixedKind(SPARK_APPLICATION, platform.settings));
    const { apiVersion, kind } = served;
    const application = new k8s.apiextensions.CustomResource(
      name,
      { apiVersion, kind, metadata: forceApply({ ...place, labels, annotations }), spec: checked.spec },
      { parent: this, provider: platform.cluster.provider },
    );
    if (wait) {
      const triggers = [application.metadata.uid, checked.hash];
      const target = { ...place, kind: served, cluster: platform.cluster.connection };
      new ApplicationResult(name, { ...target, timeoutSeconds, triggers }, { parent: this });
    }
    this.registerOutputs();
  }
}
