import type { CustomKind } from "../crd";
import type { Prefixed } from "../group-prefix";
import type { Kind, StoredMeta } from "../kinds";
import { applicationSpecSchema, type ApplicationSpec } from "./spec";
import { applicationStatusSchema, type ApplicationStatus } from "./status";

/**
 * An application as stored. The CRD guarantees the types in its spec, but with the webhook off nothing more is
 * validated.
 */
export interface StoredApplication extends Prefixed {
  metadata: StoredMeta;
  spec: ApplicationSpec;
  status?: ApplicationStatus;
}

/** An application whose spec has passed the schema and has its defaults. */
export interface Application extends Prefixed {
  metadata: StoredMeta;
  spec: ApplicationSpec;
}

export const SPARK_APPLICATION: Kind<StoredApplication> & CustomKind = {
  apiVersion: "sparkoperator.k8s.io/v1beta2",
  kind: "SparkApplication",
  plural: "sparkapplications",
  shortNames: ["sparkapp"],
  description: "A Spark program to run on this cluster.",
  spec: applicationSpecSchema,
  status: applicationStatusSchema,
  columns: [
    { name: "Suspend", type: "boolean", jsonPath: ".spec.suspend" },
    { name: "Status", type: "string", jsonPath: ".status.applicationState.state" },
    { name: "Attempts", type: "integer", jsonPath: ".status.executionAttempts" },
    { name: "Start", type: "string", jsonPath: ".status.lastSubmissionAttemptTime" },
    { name: "Finish", type: "string", jsonPath: ".status.terminationTime" },
    // kubectl shows the columns that have a priority only with `-o wide`.
    { name: "Cause", type: "string", jsonPath: ".status.failureCause", priority: 1 },
    { name: "Duration", type: "string", jsonPath: ".status.duration", priority: 1 },
    { name: "URL", type: "string", jsonPath: ".status.driverInfo.webUIIngressAddress", priority: 1 },
    { name: "Last Failure", type: "string", jsonPath: ".status.lastFailure.cause", priority: 1 },
  ],
};
