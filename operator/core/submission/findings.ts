import { InvalidInput } from "../../api/invalid-input";
import { distinctProblems, problem, type Message, type Problem } from "../../api/problem";

/** Collects a submission's errors and warnings, so that the user sees them all at once. */
export class Findings {
  private readonly problems: Problem[] = [];
  private readonly allWarnings: Problem[] = [];

  refuse(key: string, value: unknown, remedy: Message): void {
    this.problems.push(problem(key, value, remedy));
  }

  warn(key: string, value: unknown, remedy: Message): void {
    this.allWarnings.push(problem(key, value, remedy));
  }

  throwIfRefused(): void {
    if (this.problems.length > 0) throw new InvalidInput(distinctProblems(this.problems));
  }

  get warnings(): Problem[] {
    return distinctProblems(this.allWarnings);
  }
}
