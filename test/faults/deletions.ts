// Deletions that the operator hears of late, or just before it stops.
import { setTimeout } from "node:timers/promises";
import type { Harness } from "./harness";
import { READING_MS } from "./leaders";
import type { Life } from "./life";

/** Every other driver is running. The rest are pending, so their pods go with their applications at once. */
function startJobs(harness: Harness, kind: string, count: number) {
  const start = async (life: Life, index: number) => {
    await life.create();
    const driver = await life.nextDriver();
    if (index % 2) await life.start(driver);
    await life.reaches(index % 2 ? "RUNNING" : "SUBMITTED");
    return life;
  };
  return Promise.all(Array.from({ length: count }, (_, index) => start(harness.newLife(kind), index)));
}

/** Deletes many jobs and restarts the operator normally, while the records' writes are slow. */
export async function deleteBeforeRestart(harness: Harness) {
  const lives = await startJobs(harness, "many", harness.isQuick ? 12 : 120);
  const stopping = Promise.withResolvers<void>();
  harness.recordsWaitFor = stopping.promise;
  const remove = async (life: Life) => {
    const { uid } = life.application.metadata;
    harness.count("deleted just before a graceful restart", life.ref.name);
    await life.delete();
    await life.until("the leader's hearing of it", () => harness.leaders.hasHeardOfDeletion(harness.leader!, uid));
  };
  await Promise.all(lives.map(remove));
  await setTimeout(READING_MS);
  await Promise.all([harness.restartGracefully(), setTimeout(100).then(stopping.resolve)]);
}

/** Deletes or replaces jobs while the applications' watch is stalled, and then makes the operator list them again. */
export async function deleteUnwatched(harness: Harness) {
  const lives = await startJobs(harness, "unwatched", harness.isQuick ? 4 : 24);
  const expire = harness.proxy.stallWatches(/\/sparkapplications\?/);
  const remove = async (life: Life, index: number) => {
    const isReplaced = index % 4 >= 2;
    harness.count(`${isReplaced ? "replaced" : "deleted"} while the watch is broken`, life.ref.name);
    await life.delete();
    if (!isReplaced) return;
    life.runEveryDriver();
    await life.create();
  };
  await Promise.all(lives.map(remove));
  await harness.random.pause(500);
  expire();
  await Promise.all(lives.map((life) => life.ends()));
}
