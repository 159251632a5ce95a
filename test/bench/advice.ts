// Three unlike oversized jobs on real Spark, before and after their sizing advice is followed.
import { secondsBetween } from "../../operator/api/duration";
import { ANNOTATIONS } from "../../operator/api/labels";
import { SPARK_APPLICATION } from "../../operator/api/spark-application/kind";
import { SPARK_RUN } from "../../operator/api/spark-run/kind";
import { adviceFor, describeAdvice, evidenceOf, MIN_RUNS } from "../../operator/core/runs/advice";
import { Job } from "../support/applications";
import { eventually, kubectl } from "../support/cluster";
import { writeFiles } from "../support/files";
import { median, report } from "./figures";
import { install, type Install } from "./install";

const SESSION = "from pyspark.sql import SparkSession\nwith SparkSession.builder.getOrCreate() as spark:\n    ";

const JOBS: Record<string, { executor: object; program: string }> = {
  // A shuffle in the JVM.
  aggregate: {
    executor: { memory: "8g" },
    program: 'print(spark.range(0, 2000000, 1, 2).selectExpr("id % 100000 AS k").groupBy("k").count().count())',
  },
  // Memory in Python workers, which the heap does not show.
  python: {
    executor: { memory: "6g" },
    program:
      "print(spark.sparkContext.parallelize(range(2), 2).map(lambda _: (bytearray(b'x') * 2**28, __import__('time').sleep(2))[0][0]).sum())",
  },
  // More executors than tasks.
  narrow: {
    executor: { memory: "1g", instances: 3 },
    program: "print(spark.sparkContext.parallelize([0], 1).map(lambda _: __import__('time').sleep(3)).count())",
  },
};

/** Has a job that was just started run three times, and returns all its records, oldest first, once they are measured. */
async function runThrice({ client, namespace }: Install, job: Job, earlier: number) {
  for (let done = 1; done < MIN_RUNS; done++) {
    await job.reaches("COMPLETED", 600);
    const request = String(earlier + done);
    await client.mergePatch(SPARK_APPLICATION, job, { metadata: { annotations: { [ANNOTATIONS.runNow]: request } } });
    await eventually(
      async () => (await job.read()).status!.observedRunNow === request || Promise.reject(new Error("not rerun")),
    );
  }
  await job.reaches("COMPLETED", 600);
  return eventually(async () => {
    const runs = (await client.list(SPARK_RUN, { namespace })).filter(({ spec }) => spec.application === job.name);
    if (runs.filter(({ status }) => status).length < earlier + MIN_RUNS)
      throw new Error(`${job.name} was not measured`);
    const problem = runs.find(({ status }) => status!.efficiencyProblem);
    if (problem) console.log(`${problem.metadata.name}: ${problem.status!.efficiencyProblem}`);
    return runs.sort((left, right) => left.spec.startTime.localeCompare(right.spec.startTime));
  }, 300);
}

async function followAdvice(operator: Install, name: string) {
  const { client, namespace } = operator;
  const { executor, program } = JOBS[name];
  await kubectl(
    "create",
    "configmap",
    name,
    `--namespace=${namespace}`,
    `--from-file=${writeFiles({ "main.py": SESSION + program })}`,
  );
  const role = { coreRequest: "100m", configMaps: [{ name, path: "/job" }] };
  const driver = { ...role, memory: "512m", serviceAccount: "spark-operator-spark" };
  const spec = {
    image: "localhost/spark:4.1.2",
    mainApplicationFile: "local:///job/main.py",
    driver,
    executor: { ...role, ...executor },
  };
  const job = await Job.create(spec, { name, namespace, groupPrefix: client.groupPrefix });
  const before = await runThrice(operator, job, 0);
  console.log(`${name}: ${describeAdvice(evidenceOf(before)!)}`);
  const changes = adviceFor(evidenceOf(before)!).map(({ setting, to }) => [setting.split(".")[1], to]);
  if (changes.length === 0)
    return report(name, `no advice from ${JSON.stringify(evidenceOf(before))}`, "advice", false);
  await job.edit({ executor: Object.fromEntries(changes) });
  const all = await runThrice(operator, job, MIN_RUNS);
  const after = all.slice(MIN_RUNS);
  const compare = (figure: (run: any) => number) => [before, after].map((runs) => median(runs.map(figure)));
  const memory = compare((run) => run.spec.usage.memoryGiBSeconds);
  const time = compare((run) => secondsBetween(run.spec.startTime, run.spec.endTime));
  const spill = compare((run) => run.status.efficiency.spilledMiB);
  report(`${name}, GiB seconds`, memory.map(Math.round).join(" and "), "40% less", memory[1] <= memory[0] * 0.6);
  report(`${name}, seconds`, time.join(" and "), "at most 20% more", time[1] <= time[0] * 1.2);
  report(`${name}, MiB spilled`, spill.join(" and "), "no more", spill[1] <= spill[0]);
  const further = [all, after].flatMap((runs) => describeAdvice(evidenceOf(runs)!) ?? []);
  report(`${name}, further advice`, further[0] ?? "none", "none", further.length === 0);
}

export async function advice() {
  const eventLog = { enabled: true, accessModes: ["ReadWriteOnce"] };
  const server = { image: { repository: "localhost/spark", tag: "4.1.2" }, sparkHistory: { config: { eventLog } } };
  const operator = await install({ runRecords: {}, historyServers: { main: { spec: server } } });
  for (const name of Object.keys(JOBS)) await followAdvice(operator, name);
  await operator.remove();
}
