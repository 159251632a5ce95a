// What is kept of runs that have ended, and what they cost.
import type { Rates } from "../../../operator/api/install/run-records";
import type { Kind } from "../../../operator/api/kinds";
import { SPARK_RUN } from "../../../operator/api/spark-run/kind";
import { SPARK_USAGE } from "../../../operator/api/spark-usage/kind";
import { counted } from "../../status/report";
import { lowersLimits, type RecordCount } from "../plan/record-counts";
import type { SettingsChange } from "../plan/states";
import { code, listed } from "../text/markdown";
import { maskText } from "../text/masking";
import { deletesCrdOf } from "./cluster";
import { differs, loss, onSetting, onSettings, type Plan, type Said } from "./rule";

type Counted = Extract<RecordCount, { total: number }>;

const sum = (counts: readonly Counted[], key: "total" | "deleted" | "stripped"): number =>
  counts.reduce((total, count) => total + count[key], 0);

/** Another rule reports the deletion of a CRD, and of its objects with it. */
const keepsObjects = (kind: Kind, { changes }: Plan): boolean => !changes.some((change) => deletesCrdOf(kind, change));

function describeLosses(counts: readonly Counted[]): Said {
  const placesOf = (key: "deleted" | "stripped"): string =>
    listed(counts.filter((count) => count[key] > 0).map(({ namespace }) => namespace));
  const total = counted(sum(counts, "total"), "run record");
  return [
    placesOf("deleted") &&
      loss(`Deletes ${sum(counts, "deleted")} of ${total}, in ${placesOf("deleted")}, as they exceed the new limits.`),
    placesOf("stripped") &&
      loss(
        `Deletes the logs in ${sum(counts, "stripped")} of ${total}, in ${placesOf("stripped")}, to fit the new size.`,
      ),
  ];
}

function describeUncounted(change: SettingsChange, failures: readonly Exclude<RecordCount, Counted>[]): Said {
  const [first] = failures;
  // A stack that had no records has none to lose, unless it had them once before.
  if (!first || !change.before.runRecords) return undefined;
  const places = listed(failures.flatMap(({ namespace }) => namespace ?? [])) || "the job namespaces";
  const uncounted = `The records in ${places} could not be counted: ${code(maskText(first.failure))}.`;
  return lowersLimits(change)
    ? loss(`Deletes the run records that exceed the new limits. ${uncounted}`)
    : `Each namespace gets a smaller share of ${code("runRecords.maxTotalSize")}, and loses any records beyond it. ${uncounted}`;
}

export const retention = onSettings((change, plan) => {
  const from = change.before.runRecords;
  const to = change.after.runRecords;
  const own = (plan.records ?? []).filter(({ groupPrefix }) => groupPrefix === change.before.groupPrefix);
  const counts = own.filter((count) => "total" in count);
  if (!to) {
    const count = counts.length === own.length ? `: ${counted(sum(counts, "total"), "record")}` : "";
    const stays = keepsObjects(SPARK_RUN, plan) ? ` What it has recorded stays, and is no longer pruned${count}.` : "";
    return from && `Stops recording runs, so a deleted job leaves no result or log behind.${stays}`;
  }
  const isOther = (["maxAgeDays", "maxPerNamespace", "maxTotalSize"] as const).some((key) => to[key] !== from?.[key]);
  return [
    isOther &&
      `Keeps up to ${counted(to.maxPerNamespace, "run record")} in each namespace, for ${counted(to.maxAgeDays, "day")}, within ${code(to.maxTotalSize)} in all.`,
    describeLosses(counts),
    describeUncounted(
      change,
      own.filter((count) => "failure" in count),
    ),
  ];
});

export const contents = onSettings(({ before: { runRecords: from }, after: { runRecords: to } }) => {
  if (!to) return undefined;
  const logs = to.executorLogs
    ? "Puts failed executors' last lines in their pods' status, unredacted, for anyone who may read pods."
    : "Stops keeping failed executors' last lines.";
  const efficiency = to.efficiency
    ? "Measures each completed run, for sizing advice."
    : "Stops measuring runs, so there is no new sizing advice.";
  return [
    differs(to.executorLogs, from?.executorLogs) && logs,
    from && differs(to.efficiency, from.efficiency) && efficiency,
  ];
});

const pricesOf = ({ coreHour, memoryGiBHour, currency }: Rates): string =>
  `${coreHour} ${currency} a core-hour and ${memoryGiBHour} a GiB-hour`;

export const rates = onSetting<Rates>("rates", (to, from) => {
  if (!to) return "Stops pricing usage, so what runs from now on has no cost.";
  return `Prices usage from now on at ${pricesOf(to)}.${from ? ` Past usage stays at ${pricesOf(from)}.` : ""}`;
});

export const usageTotals = onSettings(({ before, after }, plan) => {
  if (!differs(before.usageTotals, after.usageTotals)) return undefined;
  if (after.usageTotals) return "Adds up each namespace's daily usage from now on.";
  const stays = keepsObjects(SPARK_USAGE, plan) ? " The totals so far stay, and are no longer pruned." : "";
  return `Stops adding up usage, so ${code("spark-operator usage")} misses what runs from now on.${stays}`;
});
