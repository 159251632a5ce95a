import { POD } from "../../operator/api/kinds";
import { SPARK_APPLICATION } from "../../operator/api/spark-application/kind";
import { createNamespace, unique } from "../support/cluster";
import { buildExecutor } from "../support/parked-pods";
import { signalService } from "../support/sandbox-services";
import { burst, type Target } from "./burst";
import { inParallel, report, secondsFor } from "./figures";
import { install, watchApplications, type Install } from "./install";
import { CpuProfile } from "./process-cpu";
import { recordSubmission } from "./replay";

const EXECUTORS = 5;
/** They would spend most of a small machine on so many objects, and none of their work reaches the operator. */
const BYSTANDERS = ["kube-controller-manager", "kube-scheduler", "kube-proxy", "coredns", "traefik"];
const STEPS = 10;
/** The ceiling is measured on this share of each step's jobs, so that it adds little to what the cluster stores. */
const SAMPLE = 0.25;
/** Above this, the last step is taken to cost more than the first and not merely to differ. */
const MARGIN = 1.25;

/** Adds jobs whose executors stay, which costs more memory than executors that come and go. */
async function addJobs(target: Target, count: number, stem: string, profile: CpuProfile) {
  const { client, namespace } = target;
  const selection = { namespace, labelSelector: `burst=${stem}` };
  const submitting = await profile.during(() => burst(target, count, stem));
  // These lists take as long for a sample as for a whole step, so they are not timed.
  const [watch, drivers, applications] = await Promise.all([
    watchApplications(target, selection.labelSelector),
    client.list(POD, selection),
    client.list(SPARK_APPLICATION, selection),
  ]);
  const addExecutors = async (index: number) => {
    const executors = Array.from({ length: EXECUTORS }, (_, id) => buildExecutor(drivers[index], id));
    for (const executor of executors) await client.create(POD, executor);
    const executorState = Object.fromEntries(executors.map(({ metadata }) => [metadata.name, "PENDING"]));
    const { status } = applications[index];
    if (target.submit) await client.replaceStatus(SPARK_APPLICATION, applications[index], { ...status, executorState });
  };
  const all = () =>
    Promise.all([watch.until(count, ({ executors }) => executors === EXECUTORS), inParallel(count, addExecutors)]);
  return submitting + (await profile.during(() => secondsFor(all)).finally(watch.stop));
}

/** Leaves its objects behind, as ending the sandbox is far quicker than deleting them. */
export async function scale({ count }: { count: number }) {
  const operator = await install({ ui: { service: false } });
  const byHand: Target = {
    client: operator.client,
    namespace: await createNamespace(unique("ceiling")),
    submit: await recordSubmission(operator),
  };
  const signalAll = (signal: NodeJS.Signals) => Promise.all(BYSTANDERS.map((name) => signalService(name, signal)));
  await signalAll("SIGSTOP");
  await grow(operator, byHand, count).finally(() => signalAll("SIGCONT"));
}

async function grow(operator: Install, byHand: Target, count: number) {
  const steps = [{ cpu: await operator.cpuSeconds(), memory: await operator.residentMegabytes() }];
  const sampled = Math.ceil(count * SAMPLE);
  const ownProfile = new CpuProfile();
  const ceilingProfile = new CpuProfile();
  let [seconds, ceiling] = [0, 0];
  for (let step = 1; step <= STEPS; step++) {
    const own = async () =>
      (seconds += await addJobs(operator, count, `step${step}`, ownProfile).finally(operator.settle));
    const sample = async () => (ceiling += (await addJobs(byHand, sampled, `step${step}`, ceilingProfile)) / SAMPLE);
    // They take turns to go first, so that both see the same fill.
    for (const add of step % 2 ? [own, sample] : [sample, own]) await add();
    const cpu = await operator.cpuSeconds();
    const memory = await operator.residentMegabytes();
    if (cpu < steps.at(-1)!.cpu) throw new Error("the operator was restarted");
    steps.push({ cpu, memory });
    console.log(
      `${step * count} jobs: ${seconds.toFixed(0)} s, with no operator ${ceiling.toFixed(0)} s; operator ${cpu.toFixed(0)} CPU seconds and ${memory.toFixed(0)} MB`,
    );
  }
  ownProfile.print("with the operator", STEPS * count);
  ceilingProfile.print("with no operator", STEPS * sampled);
  const title = `${STEPS * count} jobs`;
  const most = Math.max(...steps.map(({ memory }) => memory));
  report(`${title} with ${STEPS * count * EXECUTORS} executors`, `${most.toFixed(0)} MB`, "under 400", most < 400);
  report(
    `${title} beside no operator`,
    `${(seconds / ceiling).toFixed(2)} times as long`,
    "at most 1.25",
    seconds <= 1.25 * ceiling,
  );
  for (const key of ["cpu", "memory"] as const) {
    const growth = (steps[STEPS][key] - steps[0][key]) / (steps[1][key] - steps[0][key]);
    report(`${key} for ${STEPS} times the jobs`, `${growth.toFixed(1)} times`, "linear", growth <= STEPS * MARGIN);
  }
}
