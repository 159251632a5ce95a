// What must cost the operator nothing.
import { setTimeout } from "node:timers/promises";
import { CONFIG_MAP, POD } from "../../operator/api/kinds";
import { exited, setPodStatus } from "../support/parked-pods";
import { burst } from "./burst";
import { inParallel, report } from "./figures";
import { install, watchApplications } from "./install";

const JOBS = 120;
const FINISHED = 100;
const UNRELATED = 1000;
const IDLE_SECONDS = 40;
/** What its resident size moves by anyway. The unrelated objects hold twenty times as much. */
const NOISE_MEGABYTES = 5;

export async function quiet() {
  // Fresh lists fall within the idle time.
  const operator = await install({ operator: { nodeImage: "localhost/node:24", resyncSeconds: 30 } });
  const { client, namespace } = operator;
  await burst(operator, JOBS, "job");
  const watch = await watchApplications(operator);
  const driver = (index: number) => ({ metadata: { namespace, name: `job-${index}-driver` } });
  await Promise.all([
    watch.until(JOBS, ({ state }) => state === "COMPLETED" || state === "RUNNING"),
    inParallel(JOBS, (index) =>
      setPodStatus(client, driver(index), index < FINISHED ? exited(0) : { phase: "Running" }),
    ),
  ]).finally(watch.stop);
  await operator.settle();

  await operator.restart();
  await operator.settle();
  const afterRestart = await operator.writes();
  report(
    `a restart over ${FINISHED} finished and ${JOBS - FINISHED} running jobs`,
    `${afterRestart} writes`,
    "none",
    afterRestart === 0,
  );
  await setTimeout(IDLE_SECONDS * 1000);
  const idle = (await operator.writes()) - afterRestart;
  report(`${IDLE_SECONDS} idle seconds`, `${idle} writes but the lease's`, "none", idle === 0);

  const before = await operator.residentMegabytes();
  const bulk = { bulk: "x".repeat(50_000) };
  await inParallel(UNRELATED, async (index) => {
    const metadata = { namespace, name: `unrelated-${index}` };
    const spec = { schedulerName: "nobody", containers: [{ name: "a", image: "a" }] };
    await client.create(CONFIG_MAP, { metadata, data: bulk } as any);
    await client.create(POD, { metadata: { ...metadata, annotations: bulk }, spec } as any);
  });
  const growth = (await operator.residentMegabytes()) - before;
  report(
    `${UNRELATED} unrelated pods and as many ConfigMaps, 100 MB`,
    `${growth.toFixed(1)} MB more`,
    "none",
    growth < NOISE_MEGABYTES,
  );
  await operator.remove();
}
