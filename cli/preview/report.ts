import { allLines, driftLines, proposedLines } from "./diff-lines";
import type { Action, ResourceChange } from "./plan/changes";
import type { Impact } from "./rules/rule";
import { code, codeBlock, shorten, truncateLines } from "./text/markdown";
import { MASK, maskText } from "./text/masking";

/** A GitHub comment holds 65,536 characters. The remainder is left for headings, fences and the tool that posts it. */
const DETAIL_CHARACTERS = 52_000;
export const MAX_STACKS = 20;

const MASK_ADVICE =
  `Values shown as ${code(MASK)} look like credentials, but are not secret in the stack file, the state or the cluster. ` +
  "Move each to a Kubernetes Secret. In an application or a server, `pulumi config set --secret --path` also hides it.";

export const EXIT_CODES = { unchanged: 0, failed: 1, changes: 2, destructive: 3 } as const;
type Verdict = keyof typeof EXIT_CODES;

export type StackResult = { readonly stack: string } & (
  | { readonly failure: string }
  | {
      readonly changes: readonly ResourceChange[];
      readonly impacts: readonly Impact[];
      readonly unchanged: number;
      /** Lines of Markdown about the sizes of the stack's jobs. They do not change the exit code. */
      readonly sizing?: readonly string[];
      readonly warnings?: readonly string[];
      /** Lines of Markdown about what is wrong with the live install. They do not change the exit code either. */
      readonly faults?: readonly string[];
    }
);

const WORDS: Record<Verdict, string> = {
  unchanged: "No changes",
  failed: "**Preview failed**",
  changes: "Changes",
  destructive: "**Destructive changes**",
};

function verdictOf(result: StackResult): Verdict {
  if ("failure" in result) return "failed";
  if (result.impacts.some(({ isDestructive }) => isDestructive)) return "destructive";
  return result.changes.length + result.impacts.length > 0 ? "changes" : "unchanged";
}

export function exitCodeOf(results: readonly StackResult[]): number {
  const codes = results.map((result) => EXIT_CODES[verdictOf(result)]);
  return codes.includes(EXIT_CODES.failed) ? EXIT_CODES.failed : Math.max(...codes);
}

function summaryRow(result: StackResult): string {
  const counts = "failure" in result ? Array<string>(6).fill("") : countsOf(result.changes, result.unchanged);
  const health = "faults" in result && result.faults?.length ? ", but **unhealthy now**" : "";
  return `| ${[code(result.stack), WORDS[verdictOf(result)] + health, ...counts].join(" | ")} |`;
}

function countsOf(changes: readonly ResourceChange[], unchanged: number): number[] {
  const count = (action: Action): number => changes.filter((change) => change.action === action).length;
  const drifted = changes.filter((change) => driftLines(change).length > 0).length;
  return [count("create"), count("update"), count("replace"), count("delete"), drifted, unchanged];
}

function detailsOf(result: StackResult, characters: number): string[] {
  const title = `### ${code(result.stack)}`;
  if ("failure" in result)
    return [title, codeBlock("text", [shorten(maskText(result.failure).trim().replace(/`{3,}/g, "``"), characters)])];
  const { changes, impacts, warnings = [], sizing = [], faults = [] } = result;
  if ([changes, impacts, warnings, sizing, faults].every(({ length }) => length === 0)) return [];
  const more = (count: number): string => `… and ${count} more lines: see \`pulumi preview --diff\``;
  const meanings = impacts.toSorted((left, right) => Number(right.isDestructive) - Number(left.isDestructive));
  const bullets = truncateLines(
    meanings.map(({ text, isDestructive }) => `- ${isDestructive ? "**Destructive:** " : ""}${text}`),
    characters * (sizing.length > 0 ? 3 / 16 : 1 / 4),
    more,
  );
  const section = (heading: string, lines: string[], share: number): string[] =>
    lines.length > 0 ? [`**${heading}**`, codeBlock("diff", truncateLines(lines, characters * share, more))] : [];
  return [
    title,
    ...(bullets.length > 0 ? [bullets.join("\n")] : []),
    ...healthSection(faults, characters / 16),
    ...sizingSection(sizing, characters / 16),
    ...section("Proposed", allLines(changes, proposedLines), warnings.length > 0 ? 5 / 16 : 7 / 16),
    ...section(
      "Drift: changed in the cluster since the last `up`, which the next undoes",
      allLines(changes, driftLines),
      1 / 4,
    ),
    ...section(
      "Warnings",
      warnings.map((text) => `! ${maskText(text)}`),
      1 / 8,
    ),
  ];
}

function healthSection(faults: readonly string[], characters: number): string[] {
  if (faults.length === 0) return [];
  const more = (count: number): string => `… and ${count} more lines: see \`spark-operator status\``;
  const bullets = faults.map((line) => `- ${line}`);
  return ["**The install is unhealthy now, before any of this**", truncateLines(bullets, characters, more).join("\n")];
}

/** Warnings come first, so that the limit drops advice. */
function sizingSection(lines: readonly string[], characters: number): string[] {
  if (lines.length === 0) return [];
  const isWarning = (line: string): number => Number(line.startsWith("**"));
  const bullets = lines.toSorted((left, right) => isWarning(right) - isWarning(left)).map((line) => `- ${line}`);
  const more = (count: number): string => `… and ${count} more lines: see \`spark-operator advise\``;
  return ["**Sizing**", truncateLines(bullets, characters, more).join("\n")];
}

/** Builds one Markdown comment that covers all the stacks. */
export function buildReport(results: readonly StackResult[]): string {
  const header = [
    "| Stack | Result | Create | Update | Replace | Delete | Drifted | Same |",
    "| --- | --- | --: | --: | --: | --: | --: | --: |",
  ];
  const details = results.flatMap((result) => detailsOf(result, DETAIL_CHARACTERS / results.length));
  const advice = details.some((part) => part.includes(MASK)) ? [MASK_ADVICE] : [];
  return `${["## Spark platform preview", [...header, ...results.map(summaryRow)].join("\n"), ...details, ...advice].join("\n\n")}\n`;
}
