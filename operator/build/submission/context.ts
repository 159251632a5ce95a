import { InvalidInput, problem } from "../../api/invalid-input";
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
  private readonly problems = new Set<string>();
  private readonly cautions = new Set<string>();

  refuse(key: string, value: unknown, remedy: string): void {
    this.problems.add(problem(key, value, remedy));
  }

  warn(key: string, value: unknown, remedy: string): void {
    this.cautions.add(problem(key, value, remedy));
  }

  throwIfRefused(): void {
    if (this.problems.size > 0) throw new InvalidInput([...this.problems]);
  }

  get warnings(): string[] {
    return [...this.cautions];
  }
}
