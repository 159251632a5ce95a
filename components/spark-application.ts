import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { plainKind } from "../operator/api/kinds";
import { parseSpec, runHash } from "../operator/api/spark-application/parse";
import { SPARK_APPLICATION } from "../operator/api/spark-application/kind";
import type { ApplicationSpec } from "../operator/api/spark-application/spec";
import type { Cluster } from "./cluster";
import { applied } from "./manifests/metadata";
import { ApplicationResult } from "./providers/application-result";

export interface SparkApplicationArgs {
  readonly cluster: Cluster;
  readonly name: string;
  readonly namespace: string;
  readonly labels?: Record<string, string>;
  readonly annotations?: Record<string, string>;
  readonly spec: pulumi.Input<ApplicationSpec>;
  /** With this, `pulumi up` waits so long for the job's end, and fails if the job does. */
  readonly waitSeconds?: number;
}

/** A job that the stack submits. Once finished, it runs again only if its spec changes. */
export class SparkApplication extends pulumi.ComponentResource {
  constructor(name: string, args: SparkApplicationArgs, opts?: pulumi.ComponentResourceOptions) {
    super("spark-operator:index:SparkApplication", name, {}, opts);
    const { cluster, spec, waitSeconds, ...metadata } = args;
    const { apiVersion, kind } = SPARK_APPLICATION;
    const application = new k8s.apiextensions.CustomResource(
      name,
      { apiVersion, kind, metadata: applied(metadata), spec },
      { parent: this, provider: cluster.provider },
    );
    if (waitSeconds !== undefined) {
      const triggers = [application.metadata.uid, pulumi.output(spec).apply((plain) => runHash(parseSpec(plain)))];
      const job = { kind: plainKind(SPARK_APPLICATION), namespace: args.namespace, name: args.name };
      new ApplicationResult(
        name,
        { ...job, cluster: cluster.connection, timeoutSeconds: waitSeconds, triggers },
        { parent: this },
      );
    }
    this.registerOutputs();
  }
}
