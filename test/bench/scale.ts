import { POD } from "../../operator/api/kinds";
import { buildExecutor } from "../support/parked-pods";
import { signalService } from "../support/sandbox-services";
import { burst } from "./burst";
import { inParallel, report, secondsFor } from "./figures";
import { install, watchApplications, type Install } from "./install";

const EXECUTORS = 5;
/** They would spend most of a small machine on 20,000 Services, and none of their work reaches the operator. */
const BYSTANDERS = ["kube-controller-manager", "kube-scheduler", "kube-proxy", "coredns", "traefik"];
const STEPS = 10;
/** Above this, the last step is taken to cost more than the first and not merely to differ. */
const LINEAR = 1.25;

/** Adds jobs whose executors stay, which costs more memory than executors that come and go. */
async function addJobs(operator: Install, count: number, stem: string) {
  const { client, namespace } = operator;
  await burst(operator, count, stem);
  const [watch, drivers] = await Promise.all([
    watchApplications(operator, `burst=${stem}`),
    client.list(POD, { namespace, labelSelector: `burst=${stem}` }),
  ]);
  await Promise.all([
    watch.until(count, ({ executors }) => executors === EXECUTORS),
    inParallel(count * EXECUTORS, (index) =>
      client.create(POD, buildExecutor(drivers[Math.floor(index / EXECUTORS)], index % EXECUTORS)),
    ),
  ]).finally(watch.stop);
}

/** Leaves its objects behind, as ending the sandbox is far quicker than deleting them. */
export async function scale({ count }: { count: number }) {
  const operator = await install();
  const signalAll = (signal: NodeJS.Signals) => Promise.all(BYSTANDERS.map((name) => signalService(name, signal)));
  await signalAll("SIGSTOP");
  await grow(operator, count).finally(() => signalAll("SIGCONT"));
}

async function grow(operator: Install, count: number) {
  const steps = [{ seconds: 0, cpu: await operator.cpuSeconds(), memory: await operator.residentMegabytes() }];
  for (let step = 1; step <= STEPS; step++) {
    const seconds = steps.at(-1)!.seconds + (await secondsFor(() => addJobs(operator, count, `step${step}`)));
    const [cpu, memory] = [await operator.cpuSeconds(), await operator.residentMegabytes()];
    if (cpu < steps.at(-1)!.cpu) throw new Error("the operator was restarted");
    steps.push({ seconds, cpu, memory });
    console.log(
      `${step * count} jobs: ${seconds.toFixed(0)} s, operator ${cpu.toFixed(0)} CPU seconds and ${memory.toFixed(0)} MB`,
    );
  }
  const most = Math.max(...steps.map(({ memory }) => memory));
  report(
    `${STEPS * count} jobs with ${STEPS * count * EXECUTORS} executors`,
    `${most.toFixed(0)} MB`,
    "under 400",
    most < 400,
  );
  for (const key of ["seconds", "cpu", "memory"] as const) {
    const growth = (steps[STEPS][key] - steps[0][key]) / (steps[1][key] - steps[0][key]);
    report(`${key} for ${STEPS} times the jobs`, `${growth.toFixed(1)} times`, "linear", growth <= STEPS * LINEAR);
  }
}
