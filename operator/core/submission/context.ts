import type { Application } from "../../api/spark-application/kind";
import type { Role } from "../../api/spark-application/role";
import type { Findings } from "./findings";
import type { SparkConf } from "./spark-conf";

export const ROLES: readonly Role[] = ["driver", "executor"];

/** The state that the steps of one submission share. Steps modify `conf` and `findings`, never the application. */
export interface Context {
  readonly application: Application;
  readonly submissionId: string;
  readonly conf: SparkConf;
  readonly findings: Findings;
}
