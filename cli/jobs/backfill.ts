import { parseArgs } from "node:util";
import { warning } from "../../operator/api/event";
import { integer, objectName } from "../../operator/api/fields";
import { parseInput, refuse } from "../../operator/api/invalid-input";
import { EVENT, type StoredMeta } from "../../operator/api/kinds";
import { labelsOf } from "../../operator/api/labels";
import {
  parseScheduleSpec,
  SCHEDULED_APPLICATION,
  type StoredSchedule,
} from "../../operator/api/scheduled-application/kind";
import { SPARK_APPLICATION, type StoredApplication } from "../../operator/api/spark-application/kind";
import { stateOf } from "../../operator/api/spark-application/status";
import {
  awaitsEnd,
  backfillStep,
  buildBackfillRun,
  historyOfTick,
  inZone,
  MAX_BACKFILL_TICKS,
  NAME_TAKEN,
  parseTimetable,
  recall,
  runName,
  ticksIn,
  type BackfillStep,
} from "../../operator/core/schedule";
import { isAlreadyExists, isRefusal, messageOf } from "../../operator/kube/api-error";
import type { KubeClient } from "../../operator/kube/client";
import { buildEvent } from "../../operator/kube/event";
import { awaitEnd } from "./await-end";
import { CLUSTER_HELP, CLUSTER_OPTIONS, connectAsUser, poll, say, type UserCluster } from "./user-cluster";

const MAX_PARALLELISM = 50;
/** How long the schedule gets to note the end of a run that has been deleted. */
const MEMORY_WAIT_MS = 10_000;
const UNKNOWN = "may have completed";
const COMPLETED_EARLIER = "COMPLETED earlier";

export const HELP = `Usage: spark-operator backfill NAME --from DATE --to DATE [OPTION...]

Run a schedule's past ticks, oldest first, and exit with 1 if any of their runs failed.
A tick that completed, or whose run still exists, is not run again, so the command is safe to interrupt and to repeat.

Options:
  --from DATE            The first day, in the schedule's zone, or a time such as 2026-03-29T02:00+01:00
  --to DATE              The last day or time. The range may have ${MAX_BACKFILL_TICKS} ticks
  --parallelism COUNT    How many runs may be unfinished at once, at most ${MAX_PARALLELISM}. Default 1
  --rerun                Also run the ticks that have ended, or may have. Their old runs are deleted
  --dry-run              List the ticks, and start nothing
${CLUSTER_HELP}
`;

const OPTIONS = {
  ...CLUSTER_OPTIONS,
  from: { type: "string" },
  to: { type: "string" },
  parallelism: { type: "string", default: "1" },
  rerun: { type: "boolean", default: false },
  "dry-run": { type: "boolean" },
} as const;

interface Backfill extends UserCluster {
  /** The schedule as it was when the backfill began. */
  readonly schedule: StoredSchedule;
  readonly rerun: boolean;
}

const print = (line: string): boolean => process.stdout.write(`${line}\n`);

export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  const { from, to } = values;
  if (positionals.length !== 1 || !from || !to)
    throw new Error("name one schedule and a range: spark-operator backfill NAME --from DATE --to DATE");
  const parallelism = parseInput(integer(1, MAX_PARALLELISM), values.parallelism, { root: "--parallelism" });
  const cluster = await connectAsUser(values);
  const schedule = await readSchedule(cluster, parseInput(objectName, positionals[0], { root: "the name" }));
  const ticks = ticksIn(schedule, { from, to }, Date.now());
  const backfill = { ...cluster, schedule, rerun: values.rerun };
  if (values["dry-run"]) await listTicks(backfill, ticks);
  await refuseUnknownTicks(backfill, ticks);
  return values["dry-run"] ? 0 : summarise(await runTicks(backfill, ticks, parallelism));
}

/** Returns the exit code. */
function summarise(results: readonly string[]): number {
  const completed = results.filter((result) => result.startsWith("COMPLETED")).length;
  const earlier = results.filter((result) => result === COMPLETED_EARLIER).length;
  say(`${completed} of ${results.length} runs completed`);
  if (earlier > 0) say(`${earlier} of them had completed earlier, and did not run again: --rerun repeats them`);
  if (completed === results.length) return 0;
  say("To run a failed tick again, delete its SparkApplication and repeat this command");
  return 1;
}

async function readSchedule({ client, namespace }: UserCluster, name: string): Promise<StoredSchedule> {
  const found = await client.get(SCHEDULED_APPLICATION, { namespace, name });
  if (!found)
    refuse("the name", name, `is no schedule in the namespace ${namespace}: check it, --namespace and --group-prefix`);
  return { ...found, spec: parseScheduleSpec(found.spec), groupPrefix: client.groupPrefix };
}

function titleOf({ metadata, spec }: StoredSchedule, tick: number): string {
  return `${inZone(tick, parseTimetable(spec).zone)} ${runName(metadata.name, tick)}`;
}

async function inspect(
  backfill: Backfill,
  tick: number,
): Promise<{ step: BackfillStep; schedule: StoredSchedule; existing?: StoredApplication }> {
  const { namespace, name } = backfill.schedule.metadata;
  const existing = await backfill.client.get(SPARK_APPLICATION, { namespace, name: runName(name, tick) });
  // The schedule is read after the run, because it notes a result before it prunes the run. It is read for each tick,
  // because the code that an old template names may be gone.
  const schedule = await readSchedule(backfill, name);
  const history = historyOfTick(recall(schedule, Date.now()), tick);
  return { step: backfillStep(schedule, { existing, history, rerun: backfill.rerun }), schedule, existing };
}

async function listTicks(backfill: Backfill, ticks: readonly number[]): Promise<void> {
  for (const tick of ticks) {
    const { step, existing } = await inspect(backfill, tick);
    const descriptions: Record<BackfillStep, string> = {
      start: existing ? `would replace its ${stateOf(existing.status)} run` : "would run",
      wait: `exists ${stateOf(existing?.status)}`.trim(),
      completed: COMPLETED_EARLIER,
      unknown: UNKNOWN,
      "name taken": "has a name that is taken",
    };
    print(`${titleOf(backfill.schedule, tick)} ${descriptions[step]}`);
  }
}

/** Refuses before anything starts, because repeating the command with --rerun would run the other ticks twice. */
async function refuseUnknownTicks(backfill: Backfill, ticks: readonly number[]): Promise<void> {
  const memory = recall(backfill.schedule, Date.now());
  const unknown: number[] = [];
  for (const tick of ticks.filter((each) => historyOfTick(memory, each) === "unknown"))
    if ((await inspect(backfill, tick)).step === "unknown") unknown.push(tick);
  if (unknown.length === 0) return;
  const { zone } = parseTimetable(backfill.schedule.spec);
  const range = `--from ${inZone(unknown[0]!, zone)} --to ${inZone(unknown.at(-1)!, zone)}`;
  throw new Error(
    `The schedule cannot know whether ${unknown.length} of these ticks completed, which --dry-run lists. Leave them out, or run every tick from the first of them to the last with ${range} --rerun`,
  );
}

/** Starts the runs strictly in order, each as soon as there is room for it. Returns their results. */
async function runTicks(backfill: Backfill, ticks: readonly number[], parallelism: number): Promise<string[]> {
  const unfinished = new Set<Promise<unknown>>();
  const results: string[] = [];
  for (const tick of ticks) {
    const runOrResult = await ensureRun(backfill, tick);
    const result =
      typeof runOrResult === "string" ? Promise.resolve(runOrResult) : awaitRun(backfill, tick, runOrResult);
    const ended = result.then((text) => {
      print(`${titleOf(backfill.schedule, tick)} ${text}`);
      results.push(text);
      unfinished.delete(ended);
    });
    unfinished.add(ended);
    if (unfinished.size === parallelism) await Promise.race(unfinished);
  }
  await Promise.all(unfinished);
  return results;
}

async function awaitRun(backfill: Backfill, tick: number, metadata: StoredMeta): Promise<string> {
  const { client, schedule } = backfill;
  const status = await awaitEnd(client, metadata, { prefix: `${titleOf(schedule, tick)}: ` });
  if (status) return [stateOf(status), status.applicationState?.errorMessage].filter(Boolean).join(" ");
  return metadata.labels?.[labelsOf(client).backfill] ? "was deleted" : rememberedResult(backfill, tick);
}

/** History limits or a time to live can delete one of the schedule's own runs the moment that it ends. */
function rememberedResult(backfill: Backfill, tick: number): Promise<string> {
  const deadline = Date.now() + MEMORY_WAIT_MS;
  return poll(async () => {
    const schedule = await backfill.client.get(SCHEDULED_APPLICATION, backfill.schedule.metadata);
    if (!schedule) return "was deleted";
    const memory = recall(schedule, Date.now());
    if (awaitsEnd(memory, tick) && Date.now() < deadline) return undefined;
    const history = historyOfTick(memory, tick);
    if (history !== "not completed") return history === "completed" ? "COMPLETED" : `was deleted, and ${UNKNOWN}`;
    return memory.failed.includes(tick) ? "FAILED and was pruned" : "was deleted";
  });
}

/**
 * Returns a tick's run, which it creates if need be, or else the tick's result. The run's name comes from the tick, so
 * two backfills cannot both create it.
 */
async function ensureRun(backfill: Backfill, tick: number): Promise<StoredMeta | string> {
  const { client } = backfill;
  const { step, schedule, existing } = await inspect(backfill, tick);
  if (step === "wait") return existing!.metadata;
  if (step === "completed") return COMPLETED_EARLIER;
  if (step === "unknown") return `${UNKNOWN}: add --rerun to run it`;
  if (step === "name taken") return reportRefusal(client, schedule, tick, NAME_TAKEN);
  const wanted = buildBackfillRun(schedule, tick);
  if (existing) await deleteRun(client, existing.metadata);
  try {
    const { metadata } = await client.create(SPARK_APPLICATION, wanted);
    say(`${titleOf(schedule, tick)}: Started`);
    return metadata;
  } catch (error) {
    if (isAlreadyExists(error)) return ensureRun({ ...backfill, rerun: false }, tick);
    if (isRefusal(error)) return reportRefusal(client, schedule, tick, error.message);
    throw error;
  }
}

/** Waits until the run is gone, which someone's finalizer may delay. */
async function deleteRun(client: KubeClient, metadata: StoredMeta): Promise<void> {
  await client.delete(SPARK_APPLICATION, metadata);
  await poll(async () => (await client.get(SPARK_APPLICATION, metadata))?.metadata.uid !== metadata.uid || undefined);
}

async function reportRefusal(client: KubeClient, schedule: StoredSchedule, tick: number, why: string): Promise<never> {
  const message = `The backfill stopped, because its run ${titleOf(schedule, tick)} was refused: ${why}`;
  const event = buildEvent(
    SCHEDULED_APPLICATION,
    schedule,
    warning("ScheduledSparkApplicationSkipped", message),
    new Date(),
  );
  await client.create(EVENT, event).catch((error: unknown) => say(`No Event was recorded: ${messageOf(error)}`));
  throw new Error(message);
}
