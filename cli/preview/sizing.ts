// The report's lines about the sizes of the stack's jobs and schedules: advice, and the effect of a proposed change.
import { secondsBetween } from "../../operator/api/duration";
import type { Rates } from "../../operator/api/install/run-records";
import type { OperatorSettings } from "../../operator/api/install/settings";
import { InvalidInput, orInvalid } from "../../operator/api/invalid-input";
import { parseMebibytes } from "../../operator/api/memory";
import { parseSpec } from "../../operator/api/spark-application/parse";
import type { Sizes } from "../../operator/api/spark-application/run-figures";
import { isTree } from "../../operator/api/tree";
import { buildTrialSubmission, withStackDefaults } from "../../operator/core/application";
import {
  costOf,
  describeAdvice,
  evidenceOf,
  peakOf,
  recentRuns,
  requestsOf,
  roughSize,
  taskRoleOf,
  type Evidence,
  type Run,
} from "../../operator/core/runs";
import { messageOf } from "../../operator/kube/api-error";
import type { KubeClient } from "../../operator/kube/client";
import { readJobRuns } from "../jobs/advise";
import type { Preview, ResourceState } from "./plan/pulumi-cli";
import { applicationSpecIn, keptEntries, settingsIn, statesAfter } from "./plan/states";
import { code } from "./text/markdown";
import { maskText } from "./text/masking";

type Settings = Partial<Pick<OperatorSettings, "rates" | "applicationDefaults" | "common">>;

/** An application or a schedule that the stack declares. */
export interface Workload {
  readonly groupPrefix?: string;
  readonly namespace: string;
  readonly name: string;
  readonly isSchedule: boolean;
  /** The sizes at the last `up` and the proposed ones, unless the spec is secret or not known yet. */
  readonly before?: Sizes;
  readonly after?: Sizes;
  readonly rates?: Rates;
}

function sizesIn({ inputs }: ResourceState, namespace: string, settings: Settings): Sizes | undefined {
  const given = applicationSpecIn(inputs);
  if (!isTree(given)) return undefined;
  const metadata = { name: "trial", namespace, uid: "" };
  const sizes = orInvalid(() => {
    const own = { groupPrefix: undefined, metadata, spec: parseSpec({ ...given, image: "trial" }) };
    return buildTrialSubmission(withStackDefaults(own, settings)).sizes;
  });
  return sizes instanceof InvalidInput ? undefined : sizes;
}

/** Returns the jobs and schedules that the stack has now and keeps. */
export function workloadsOf(preview: Preview): Workload[] {
  const installs = statesAfter(preview).flatMap(settingsIn);
  return keptEntries(preview).map(({ before, after, ...entry }) => {
    const { groupPrefix, namespace } = entry;
    const settings: Settings = installs.find((each) => each.groupPrefix === groupPrefix) ?? {};
    const sizes =
      after === before
        ? {}
        : { before: sizesIn(before, namespace, settings), after: sizesIn(after, namespace, settings) };
    return { ...entry, rates: settings.rates, ...sizes };
  });
}

/** Returns the Markdown lines about one job. Advice is left out once the pull request changes the sizes. */
export function sizingLines({ namespace, name, before, after, rates }: Workload, runs: readonly Run[]): string[] {
  const evidence = evidenceOf(runs);
  const title = code(`${namespace}/${name}`);
  if (!before || !after || JSON.stringify(before) === JSON.stringify(after)) {
    const advice = evidence && describeAdvice(evidence);
    return advice ? [`${title}: ${advice}.`] : [];
  }
  const warnings = evidence ? belowPeak(before, after, evidence) : [];
  return [
    ...warnings.map((text) => `**Warning:** ${title}: ${text}.`),
    `${title}: ${describeChange(before, after, runs, rates)}.`,
  ];
}

function belowPeak(before: Sizes, after: Sizes, evidence: Evidence): string[] {
  const figures = { memory: "peakHeapMiB", memoryOverhead: "peakOverheadMiB" } as const;
  return (["memory", "memoryOverhead"] as const).flatMap((setting) => {
    const [from, to] = [before, after].map(({ executor }) => parseMebibytes(executor[setting])!) as [number, number];
    const peak = peakOf(evidence, figures[setting]);
    return to < from && to < peak
      ? `${taskRoleOf(after)}.${setting} ${after.executor[setting]} is below the measured peak of ${roughSize(peak)}`
      : [];
  });
}

function describeChange(before: Sizes, after: Sizes, runs: readonly Run[], rates: Rates | undefined): string {
  const from = requestsOf(before);
  const to = requestsOf(after);
  const figure = (value: number): number => Number(value.toPrecision(3));
  const requests = `requests change from ${figure(from.cores)} cores and ${figure(from.gibibytes)} GiB to ${figure(to.cores)} cores and ${figure(to.gibibytes)} GiB`;
  const last = recentRuns(runs).find(({ spec }) => spec.result === "COMPLETED")?.spec;
  if (!rates || !last) return requests;
  const seconds = secondsBetween(last.startTime, last.endTime);
  const [was, willBe] = [from, to].map(({ cores, gibibytes }) =>
    figure(costOf({ coreSeconds: cores * seconds, memoryGiBSeconds: gibibytes * seconds }, rates)),
  );
  return `${requests}. A run as long as the last (${seconds} s) would cost ${willBe} ${rates.currency} instead of ${was}`;
}

/** A failure to read the run records does not fail the report. It is mentioned only if the stack keeps records. */
export async function reportSizing(
  preview: Preview,
  connect: (groupPrefix?: string) => Promise<KubeClient>,
): Promise<string[]> {
  const lines: string[] = [];
  const places = Map.groupBy(workloadsOf(preview), ({ groupPrefix, namespace }) => `${groupPrefix}/${namespace}`);
  for (const workloads of places.values()) {
    const { groupPrefix, namespace } = workloads[0]!;
    const isRecorded = preview.stored
      .flatMap(settingsIn)
      .some((each) => each.groupPrefix === groupPrefix && each.runRecords);
    const recorded = await connect(groupPrefix)
      .then((client) => readJobRuns(client, namespace))
      .catch((error: unknown) => {
        if (isRecorded)
          lines.push(`The run records in ${code(namespace)} could not be read: ${code(maskText(messageOf(error)))}.`);
        return [];
      });
    for (const workload of workloads)
      lines.push(
        ...sizingLines(
          workload,
          recorded.find((each) => each.name === workload.name && each.isSchedule === workload.isSchedule)?.runs ?? [],
        ),
      );
  }
  return lines;
}
