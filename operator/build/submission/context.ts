import { InvalidInput } from "../../api/invalid-input";
import { distinctProblems, problem, type Message, type Problem } from "../../api/problem";
import type { Application } from "../../api/spark-application/kind";
import type { Role } from "../../api/spark-application/role";
import type { SparkConf } from "./spark-conf";

export const ROLES: readonly Role[] = ["driver", "executor"];

/** What each step of one submission works on. Steps change `conf` and `findings`, and never the application. */
export interface Context {
  readonly application: Application;
  readonly submissionId: string;
  readonly conf: SparkConf;
  readonly findings: Findings;
}

/** What is wrong with a submission. Problems are gathered, so that the user sees them all at once. */
export class Findings {
  private readonly problems: Problem[] = [];
  private readonly cautions: Problem[] = [];

  refuse(key: string, value: unknown, remedy: Message): void {
    this.problems.push(problem(key, value, remedy));
  }

  warn(key: string, value: unknown, remedy: Message): void {
    this.cautions.push(problem(key, value, remedy));
  }

  throwIfRefused(): void {
    if (this.problems.length > 0) throw new InvalidInput(distinctProblems(this.problems));
  }

  get warnings(): Problem[] {
    return distinctProblems(this.cautions);
  }
}
