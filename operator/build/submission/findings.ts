import { InvalidInput, problem } from "../../api/invalid-input";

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
