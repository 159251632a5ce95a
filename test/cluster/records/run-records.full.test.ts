// Records, usage and out-of-memory retries, on real Spark.
import { POD } from "../../../operator/api/kinds";
import { SPARK_RUN } from "../../../operator/api/spark-run/kind";
import { amountsOfPod } from "../../../operator/core/submission/footprint";
import { Job } from "../../support/applications";
import { cli } from "../../support/cli";
import { eventually, kubectl, sandboxClient } from "../../support/cluster";
import { applyExample, deleteExample } from "../../support/examples";
import { writeFiles } from "../../support/files";
import { stackFile, up } from "../../support/pulumi";
import { recordsOf } from "../../support/runs";

const code = writeFiles({
  "hungry.py": `
from pyspark.sql import SparkSession
with SparkSession.builder.getOrCreate() as spark:
    print(spark.range(0, 1, 1, 1).selectExpr("size(sequence(1L, 40000000L + id))").first())`,
  "killed.py": `
import os
from pyspark import SparkContext
def die(_):
    os.system("kill -9 $(pgrep -o java)")
with SparkContext() as spark:
    spark.parallelize([0], 1).foreach(die)`,
});
const small = { memory: "512m" };
const once = { "spark.task.maxFailures": "1" };

beforeAll(() =>
  up(
    stackFile({
      ui: {
        urlFormat: "localhost:14040/ui/{{$appNamespace}}/{{$appName}}",
        ingressClassName: "nginx",
        logUrl: "https://logs.example/$x/{{$podName}}",
      },
      applications: {
        hungry: {
          code: `${code}/hungry.py`,
          spec: {
            driver: small,
            executor: small,
            sparkConf: once,
            restartPolicy: { type: "OnFailure", onFailureRetries: 3, onOutOfMemory: { factor: 3, maxMemory: "4g" } },
          },
        },
      },
    }),
  ),
);

afterAll(async () => {
  await deleteExample("dynamic-allocation");
  await up();
});

test("an undersized job completes unaided, is measured, and has its executors' log links in the history server", async () => {
  const job = new Job("hungry");
  const { raisedMemory, submissionAttempts, sparkApplicationId } = await job.reaches("COMPLETED", 480);
  expect(raisedMemory).toEqual({ executor: { memory: expect.any(String) } });
  const records = await recordsOf(job, submissionAttempts!);
  expect(records[0].spec).toMatchObject({ result: "FAILED", exhaustedMemory: "executor.memory" });
  const { efficiency } = await eventually(async () => {
    const { status } = (await (await sandboxClient()).get(SPARK_RUN, records.at(-1)!.metadata))!;
    expect(status).toBeDefined();
    return status!;
  }, 240);
  expect(efficiency).toMatchObject({ widestStage: 1, spilledMiB: 0 });
  const response = await fetch(
    `http://localhost:14040/spark-history/api/v1/applications/${sparkApplicationId}/allexecutors`,
  );
  const executors: any = await response.json();
  expect(executors.find(({ id }: any) => id === "1").executorLogs.log).toMatch(
    /^https:\/\/logs.example\/\$x\/.*-exec-1$/,
  );
}, 900_000);

test("a killed executor's last lines are in the record", async () => {
  const { stderr } = await cli(["run", `${code}/killed.py`, "--conf=spark.task.maxFailures=1"]);
  const [{ spec }] = await recordsOf(new Job(/Submitted default\/(\S+)/.exec(stderr)![1]), 1);
  expect(spec.failedExecutors![0]).toMatchObject({ exitCode: 137 });
  expect(spec.logs!.executors![spec.failedExecutors![0].podName]).toContain("Running task 0.0");
});

test("usage is within 2% of the pods' lifetimes, with dynamic allocation and across an operator restart", async () => {
  const lives = new Map<string, { start: number; end?: number; cpu: number; memory: number }>();
  const stop = new AbortController();
  const selection = {
    namespace: "default",
    labelSelector: "sparkoperator.k8s.io/app-name=dynamic-allocation",
    resourceVersion: "",
    timeoutSeconds: "900",
  };
  const watch = async () => {
    for await (const { type, object } of (await sandboxClient()).watch(POD, selection, stop.signal)) {
      if (!object.status?.startTime) continue;
      const finishedAt = object.status.containerStatuses?.[0].state?.terminated?.finishedAt;
      const end =
        lives.get(object.metadata.uid)?.end ??
        (finishedAt ? Date.parse(finishedAt) : type === "DELETED" ? Date.now() : undefined);
      lives.set(object.metadata.uid, {
        ...(amountsOfPod(object.spec as any) as any),
        start: Date.parse(object.status.startTime),
        end,
      });
    }
  };
  const watching = watch().catch(() => undefined);
  const job = await applyExample("dynamic-allocation");
  await eventually(
    async () => expect(Object.values((await job.read()).status!.executorState!)).toContain("RUNNING"),
    240,
  );
  await kubectl("rollout", "restart", "deployment/spark-operator", "--namespace=spark-operator");
  const { usage } = await job.reaches("COMPLETED", 480);
  await eventually(() => expect([...lives.values()].filter(({ end }) => !end)).toEqual([]));
  stop.abort();
  await watching;

  const total = (resource: "cpu" | "memory") =>
    [...lives.values()].reduce((sum, life) => sum + (life[resource] * (life.end! - life.start)) / 1000, 0);
  const errors = [usage!.coreSeconds / total("cpu") - 1, (usage!.memoryGiBSeconds * 2 ** 30) / total("memory") - 1];
  console.info(`${lives.size} pods, ${JSON.stringify(usage)}, errors ${errors.join(" and ")}`);
  expect(lives.size).toBeGreaterThan(2);
  expect(Math.max(...errors.map(Math.abs))).toBeLessThan(0.02);
}, 900_000);
