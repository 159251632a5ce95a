import type { V1Job } from "@kubernetes/client-node";
import type { Kind } from "../../operator/api/kinds";

export const JOB: Kind<V1Job> = { apiVersion: "batch/v1", kind: "Job", plural: "jobs" };
