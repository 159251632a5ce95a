// Turns checks into the command's verdict and text.
import type { Check } from "./check";

const MAX_SUBJECTS = 3;
const MAX_LINES_PER_TOPIC = 20;
const MARKS: Record<Check["result"], string> = { ok: "ok", fault: "FAULT", skipped: "skipped" };
const RESULT_WIDTH = 9;
const TOPIC_WIDTH = 16;

export const EXIT_CODES = { healthy: 0, unknown: 1, unhealthy: 2 } as const;

export type Health = keyof typeof EXIT_CODES;
export type FailOn = "any" | "install";

export function healthOf(all: readonly Check[], failOn: FailOn): Health {
  const checks = all.filter(({ scope }) => failOn === "any" || scope === "install");
  if (checks.some(({ result }) => result === "fault")) return "unhealthy";
  if (checks.some(({ reason }) => reason === "Unknown")) return "unknown";
  // Everybody can see the CRDs, which say nothing of whether anything runs.
  return checks.some(({ result, topic }) => result === "ok" && topic !== "CRDs") ? "healthy" : "unknown";
}

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

function summaryOf(checks: readonly Check[], health: Health): string {
  const faultsOf = (scope: Check["scope"]): number =>
    checks.filter((check) => check.result === "fault" && check.scope === scope).length;
  const skipped = checks.filter(({ result }) => result === "skipped").length;
  const counts = [
    `${faultsOf("install") > 0 ? counted(faultsOf("install"), "fault") : "no fault found"} in the install`,
    ...(faultsOf("jobs") > 0 ? [`${counted(faultsOf("jobs"), "fault")} in users' jobs`] : []),
    ...(skipped > 0 ? [`${counted(skipped, "check")} skipped`] : []),
  ];
  if (health === "unknown" && checks.some(({ reason }) => reason === "Forbidden"))
    return `Cannot tell: ${counts.join(", ")}. Check --namespace, and --group-prefix if the cluster has several installs`;
  const healthy = skipped > 0 ? "Healthy, as far as you may see" : "Healthy";
  return `${{ healthy, unhealthy: "Not healthy", unknown: "Cannot tell" }[health]}: ${counts.join(", ")}`;
}

/** Checks that differ only in their subjects share a line. */
function linesOf(same: readonly Check[]): string[] {
  const { result, topic, cause, remedy } = same[0]!;
  const more = same.length > MAX_SUBJECTS ? ` and ${same.length - MAX_SUBJECTS} more` : "";
  const subjects = same.slice(0, MAX_SUBJECTS).map(({ subject }) => subject);
  return [
    `${MARKS[result].padEnd(RESULT_WIDTH)}${topic.padEnd(TOPIC_WIDTH)}${subjects.join(", ")}${more}: ${cause}`,
    ...(remedy ? [`${" ".repeat(RESULT_WIDTH + TOPIC_WIDTH)}Remedy: ${remedy}`] : []),
  ];
}

export function formatText(checks: readonly Check[], health: Health): string {
  const lines = [...Map.groupBy(checks, ({ topic }) => topic)].flatMap(([topic, ofTopic]) => {
    const keyOf = ({ result, cause, remedy }: Check): string => JSON.stringify([result, cause, remedy]);
    const rank = ([{ result, scope }]: [Check, ...Check[]]): number =>
      result === "fault" ? Number(scope === "jobs") : 2;
    const groups = ([...Map.groupBy(ofTopic, keyOf).values()] as [Check][]).sort(
      (left, right) => rank(left) - rank(right),
    );
    const hidden = groups.slice(MAX_LINES_PER_TOPIC).flat().length;
    const note = `${" ".repeat(RESULT_WIDTH)}${topic.padEnd(TOPIC_WIDTH)}${hidden} more, which --output json lists`;
    return [...groups.slice(0, MAX_LINES_PER_TOPIC).flatMap(linesOf), ...(hidden > 0 ? [note] : [])];
  });
  return `${[...lines, "", summaryOf(checks, health)].join("\n")}\n`;
}
