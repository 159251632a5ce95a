import { InvalidInput } from "../../api/invalid-input";
import { distinctProblems, problem, type Message, type Problem } from "../../api/problem";
import type { Application } from "../../api/spark-application/kind";
import type { Role } from "../../api/spark-application/role";
import type { SparkConf } from "./spark-conf";

export const ROLES: readonly Role[] = ["driver", "executor"];

/** The state that the steps of one submission share. Steps modify `conf` and `findings`, never the application. */
export interface Context {
  readonly application: Application;
  readonly submissionId: string;
  readonly conf: SparkConf;
  readonly findings: Findings;
}

/** Collects a submission's errors and warnings, so that the user sees them all at once. */
export class Findings {
  private readonly problems: Problem[] = [];
  private readonly recordedWarnings: Problem[] = [];

  refuse(key: string, value: unknown, remedy: Message): void {
    this.problems.push(problem(key, value, remedy));
  }

  warn(key: string, value: unknown, remedy: Message): void {
    this.recordedWarnings.push(problem(key, value, remedy));
  }

  throwIfRefused(): void {
    if (this.problems.length > 0) throw new InvalidInput(distinctProblems(this.problems));
  }

  get warnings(): Problem[] {
    return distinctProblems(this.recordedWarnings);
  }
}
