// Reads the totals, and compares them with the applications to find what they lack.
import { labelsOf } from "../../operator/api/labels";
import { SPARK_APPLICATION, type StoredApplication } from "../../operator/api/spark-application/kind";
import { isFinished, stateOf } from "../../operator/api/spark-application/status";
import { SPARK_USAGE, type UsageSpec } from "../../operator/api/spark-usage/kind";
import * as totals from "../../operator/core/totals";
import { ignoreForbidden } from "../../operator/kube/api-error";
import type { KubeClient } from "../../operator/kube/client";

/** The operator adds an ended attempt at once, and a running one at least every half hour. */
const LATE_MS = { ended: 60_000, running: 45 * 60_000 };

export interface Findings {
  /** When the oldest of the totals began. */
  since?: string;
  /** By namespace: the attempts in the period that the operator has yet to add. */
  readonly late: Map<string, number>;
  /** By namespace: the applications that ended in the period while no totals were kept. */
  readonly uncounted: Map<string, number>;
  isUnchecked?: boolean;
}

const increment = (counts: Map<string, number>, key: string): unknown => counts.set(key, (counts.get(key) ?? 0) + 1);

function isUncounted({ status = {} }: StoredApplication, { from, to }: totals.Period): boolean {
  const { submissionID, terminationTime, usage, endedAttempts = [] } = status;
  const day = terminationTime?.slice(0, 10) ?? "";
  if (!isFinished(stateOf(status)) || !usage?.memoryGiBSeconds || day < from || day > to) return false;
  return !endedAttempts.some((attempt) => attempt.submissionID === submissionID);
}

function isLate(attempt: totals.AttemptUsage, added: totals.Checkpoints, period: totals.Period, now: Date): boolean {
  const { hasEnded, observedTime, time } = attempt;
  const resume = added.resumeFrom(attempt);
  const addedUntil = resume?.time ?? time;
  if (addedUntil.slice(0, 10) > period.to) return false;
  if (!hasEnded) return now.getTime() - Date.parse(addedUntil) > LATE_MS.running;
  const isKept = totals.monthOf(time) >= totals.oldestKeptMonth(now);
  const isInPeriod = isKept && Date.parse(time) > Date.parse(period.from);
  return resume !== undefined && isInPeriod && now.getTime() - Date.parse(observedTime) > LATE_MS.ended;
}

/** Adds the totals of one namespace, or of all, to the report, and what they lack to the findings. */
export async function readTotals(
  client: KubeClient,
  namespace: string | undefined,
  { report, findings, now }: { report: totals.Report; findings: Findings; now: Date },
): Promise<void> {
  const { period } = report;
  // The applications come first, so that the totals are at least as new.
  const attempts: [namespace: string, totals.AttemptUsage][] = [];
  const uncounted: string[] = [];
  const version = await client
    .forEach(SPARK_APPLICATION, { namespace }, (application) => {
      const { metadata } = application;
      if (isUncounted(application, period)) uncounted.push(metadata.namespace);
      for (const attempt of totals.attemptsOf({ ...application, groupPrefix: client.groupPrefix }))
        attempts.push([metadata.namespace, attempt]);
    })
    .catch(ignoreForbidden);

  // The later months are needed too: they tell whether an attempt that began in the period has been added.
  const earlier = Array.from({ length: totals.MONTHS_KEPT }, (_, index) =>
    totals.addMonths(totals.monthOf(period.from), -index - 1),
  );
  const labelSelector = `${labelsOf(client).usageMonth} notin (${earlier.join()})`;
  const specs = new Map<string, Pick<UsageSpec, "checkpoints" | "addedUntil">[]>();
  await client.forEach(SPARK_USAGE, { namespace, labelSelector }, (usage) => {
    const { since, checkpoints, addedUntil } = usage.spec;
    report.add(usage);
    if (!findings.since || since < findings.since) findings.since = since;
    specs.set(usage.metadata.namespace, [...(specs.get(usage.metadata.namespace) ?? []), { checkpoints, addedUntil }]);
  });

  const added = new Map([...specs].map(([name, each]) => [name, new totals.Checkpoints(each)]));
  const nothing = new totals.Checkpoints([]);
  for (const [name, attempt] of attempts)
    if (isLate(attempt, added.get(name) ?? nothing, period, now)) increment(findings.late, name);
  for (const name of uncounted) increment(findings.uncounted, name);
  if (version === undefined) findings.isUnchecked = true;
}
