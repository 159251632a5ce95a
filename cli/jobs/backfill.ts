import { parseArgs } from "node:util";
import { warning } from "../../operator/api/event";
import { integer, objectName } from "../../operator/api/fields";
import { parseInput, refuse } from "../../operator/api/invalid-input";
import { EVENT, isOwnedBy, type StoredMeta } from "../../operator/api/kinds";
import {
  parseScheduleSpec,
  SCHEDULED_APPLICATION,
  type StoredSchedule,
} from "../../operator/api/scheduled-application/kind";
import { SPARK_APPLICATION } from "../../operator/api/spark-application/kind";
import { stateOf } from "../../operator/api/spark-application/status";
import { buildBackfillRun, MAX_BACKFILL_TICKS, ticksIn } from "../../operator/core/schedule/backfill";
import { runName } from "../../operator/core/schedule/runs";
import { inZone, parseTimetable } from "../../operator/core/schedule/timetable";
import { isAlreadyExists, isRefusal, messageOf } from "../../operator/kube/api-error";
import type { KubeClient } from "../../operator/kube/client";
import { buildEvent } from "../../operator/kube/event";
import { awaitEnd } from "./await-end";
import { CLUSTER_HELP, CLUSTER_OPTIONS, connectAsUser, say, type UserCluster } from "./user-cluster";

const MAX_PARALLELISM = 50;

export const HELP = `Usage: spark-operator backfill NAME --from DATE --to DATE [OPTION...]

Run a schedule's past ticks, oldest first, and exit with 1 if any of their runs failed.
A tick whose run still exists is not run again, so the command is safe to interrupt and to repeat.

Options:
  --from DATE            The first day, in the schedule's zone, or a time such as 2026-03-29T02:00+01:00
  --to DATE              The last day or time. The range may have ${MAX_BACKFILL_TICKS} ticks
  --parallelism COUNT    How many runs may be unfinished at once, at most ${MAX_PARALLELISM}. Default 1
  --dry-run              List the ticks, and start nothing
${CLUSTER_HELP}
`;

const OPTIONS = {
  ...CLUSTER_OPTIONS,
  from: { type: "string" },
  to: { type: "string" },
  parallelism: { type: "string", default: "1" },
  "dry-run": { type: "boolean" },
} as const;

const print = (line: string): boolean => process.stdout.write(`${line}\n`);

export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  const { from, to } = values;
  if (positionals.length !== 1 || !from || !to)
    throw new Error("name one schedule and a range: spark-operator backfill NAME --from DATE --to DATE");
  const parallelism = parseInput(integer(1, MAX_PARALLELISM), values.parallelism, { root: "--parallelism" });
  const cluster = await connectAsUser(values);
  const schedule = await readSchedule(cluster, parseInput(objectName, positionals[0], { root: "NAME" }));
  const ticks = ticksIn(schedule, { from, to }, Date.now());
  if (values["dry-run"]) return listTicks(cluster.client, schedule, ticks);
  const failures = await runTicks(cluster, schedule, ticks, parallelism);
  say(`${ticks.length - failures} of ${ticks.length} runs completed`);
  if (failures > 0) say("To run a failed tick again, delete its SparkApplication and repeat this command");
  return failures > 0 ? 1 : 0;
}

async function readSchedule({ client, namespace }: UserCluster, name: string): Promise<StoredSchedule> {
  const found = await client.get(SCHEDULED_APPLICATION, { namespace, name });
  if (!found) refuse("NAME", name, `is no schedule in the namespace ${namespace}: check its name, and --namespace`);
  return { ...found, spec: parseScheduleSpec(found.spec), groupPrefix: client.groupPrefix };
}

function titleOf({ metadata, spec }: StoredSchedule, tick: number): string {
  return `${inZone(tick, parseTimetable(spec).zone)} ${runName(metadata.name, tick)}`;
}

async function listTicks(client: KubeClient, schedule: StoredSchedule, ticks: readonly number[]): Promise<number> {
  const { namespace, name } = schedule.metadata;
  for (const tick of ticks) {
    const existing = await client.get(SPARK_APPLICATION, { namespace, name: runName(name, tick) });
    print(`${titleOf(schedule, tick)} ${existing ? `exists ${stateOf(existing.status)}`.trim() : "would run"}`);
  }
  return 0;
}

/** Starts the runs strictly in order, each as soon as there is room for it. Returns how many did not complete. */
async function runTicks(
  cluster: UserCluster,
  schedule: StoredSchedule,
  ticks: readonly number[],
  parallelism: number,
): Promise<number> {
  const unfinished = new Set<Promise<unknown>>();
  let failures = 0;
  for (const tick of ticks) {
    const metadata = await ensureRun(cluster, schedule, tick);
    const ended = awaitRun(cluster.client, metadata, titleOf(schedule, tick)).then((hasCompleted) => {
      if (!hasCompleted) failures++;
      unfinished.delete(ended);
    });
    unfinished.add(ended);
    if (unfinished.size === parallelism) await Promise.race(unfinished);
  }
  await Promise.all(unfinished);
  return failures;
}

async function awaitRun(client: KubeClient, metadata: StoredMeta, title: string): Promise<boolean> {
  const { state = "was deleted", errorMessage } =
    (await awaitEnd(client, metadata, { prefix: `${title}: ` }))?.applicationState ?? {};
  print([title, state, errorMessage].filter(Boolean).join(" "));
  return state === "COMPLETED";
}

/** Creates a tick's run unless it exists. The run's name comes from the tick, so two backfills cannot both create it. */
async function ensureRun(cluster: UserCluster, first: StoredSchedule, tick: number): Promise<StoredMeta> {
  const { client } = cluster;
  // The schedule is read again for each run, because the code that an old template names may be gone.
  const schedule = await readSchedule(cluster, first.metadata.name);
  const wanted = buildBackfillRun(schedule, tick);
  const existing = await client.get(SPARK_APPLICATION, wanted.metadata);
  if (existing && isOwnedBy(existing.metadata, schedule.metadata)) return existing.metadata;
  if (existing)
    return reportRefusal(
      client,
      schedule,
      tick,
      "a SparkApplication that does not belong to this schedule has that name: rename it",
    );
  try {
    const { metadata } = await client.create(SPARK_APPLICATION, wanted);
    say(`${titleOf(schedule, tick)}: Started`);
    return metadata;
  } catch (error) {
    if (isAlreadyExists(error)) return ensureRun(cluster, first, tick);
    if (isRefusal(error)) return reportRefusal(client, schedule, tick, error.message);
    throw error;
  }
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
