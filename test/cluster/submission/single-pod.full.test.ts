// Jobs and servers whose tasks run in the driver, and the links to their UI and history, on real Spark.
import { SPARK_HISTORY_SERVER } from "../../../operator/api/history-server/kind";
import { POD } from "../../../operator/api/kinds";
import { trueCondition } from "../../../operator/api/object-status";
import { SPARK_CONNECT } from "../../../operator/api/spark-connect/kind";
import { Job } from "../../support/applications";
import { eventsAbout, eventually, run, sandboxClient, unique } from "../../support/cluster";
import { serveFiles } from "../../support/file-server";
import { startPortal } from "../../support/portal";
import { recordsOf } from "../../support/runs";
import { sharedDirectory, sparkSpec } from "../../support/shared-directory";
import { useTrialOperator } from "../../support/trial-operator";

const LIMIT_MS = 600_000;
const SPARK_3 = { image: "localhost/spark:3.5.5", sparkVersion: "3.5.5" };
const base = unique("one-pod");
const config = {
  ui: { urlFormat: `localhost:14040/${base}/{{$appName}}`, ingressClassName: "nginx" },
  portal: { url: `localhost:14040/${base}-portal`, login: "none" },
};
const { namespace, groupPrefix, createJob } = useTrialOperator(config);
let files: Awaited<ReturnType<typeof serveFiles>>;
let portal: Awaited<ReturnType<typeof startPortal>>;

beforeAll(async () => {
  files = await serveFiles(new Map([["/words.txt", Buffer.from("a word")]]));
  portal = await startPortal({ ...config, jobNamespaces: [namespace], crds: { groupPrefix } });
});

afterAll(() => {
  files?.stop();
  portal?.stop();
});

async function ensureHistoryServer() {
  const client = await sandboxClient(groupPrefix);
  const metadata = { namespace, name: "past" };
  const spec = {
    image: { repository: "localhost/spark", tag: "4.1.2" },
    clusterConfig: { ingress: { host: "localhost:14040", path: `/${base}-past` } },
    sparkHistory: {
      config: { eventLog: { enabled: true } },
      configOverrides: { "spark-defaults.conf": { "spark.history.fs.update.interval": "3s" } },
    },
  };
  await client.apply(SPARK_HISTORY_SERVER, { metadata, spec } as any);
  await eventually(async () => {
    const { status } = (await client.get(SPARK_HISTORY_SERVER, metadata))!;
    expect([trueCondition(status, "Ready"), status!.preparedDirectory]).not.toContain(undefined);
  }, 400);
}

/** Waits until a link, with its redirects, leads to a page with this text. */
const opens = (link: string | undefined, text: string) =>
  eventually(async () => {
    const isPortal = link!.includes(`/${base}-portal/`);
    const response = await fetch(isPortal ? portal.origin + new URL(link!).pathname : link!);
    expect([response.status, await response.text()]).toEqual([200, expect.stringContaining(text)]);
  }, 180);

async function expectHistory(job: Job) {
  const { historyUrl, uiUrl, sparkApplicationId } = await job.reaches("COMPLETED", 400);
  for (const link of [historyUrl, uiUrl]) await opens(link, "Completed Jobs");
  expect((await recordsOf(job, 1))[0].spec).toMatchObject({ historyUrl, sparkApplicationId });
  return sparkApplicationId!;
}

const WORK = `
from pyspark import TaskContext
def task(_):
    attempt = TaskContext.get().attemptNumber()
    if attempt < 3:
        raise IOError("try again")
    return attempt, os.environ["COLOUR"], open("words.txt").read()
def hold(_):
    while not os.path.exists("/shared/go"):
        time.sleep(0.2)
context = spark.sparkContext
print("result", context.defaultParallelism, context.parallelize([1], 1).map(task).collect(), flush=True)
context.parallelize([1], 1).foreach(hold)
spark.stop()`;

test.each([
  ["4.1", {}, /^spark-/, undefined],
  ["3.5, with no rights", SPARK_3, /^local-/, "default"],
])(
  "on Spark %s, one pod retries tasks, and has a UI, a check for stalls, a history and figures",
  async (_, version, id, serviceAccount) => {
    await ensureHistoryServer();
    const shared = sharedDirectory();
    const job = await createJob({
      ...sparkSpec(shared, WORK, {
        ...version,
        driver: { cores: 2, serviceAccount },
        sparkConf: { "spark.executorEnv.COLOUR": "teal" },
      }),
      ...{ singlePod: true, executor: { instances: 3 }, deps: { files: [`${files.origin}/words.txt`] } },
    });
    await eventually(async () => expect(await job.log()).toContain("result 2 [(3, 'teal', 'a word')]"), 400);
    await job.edit({ stallSeconds: 3 });
    const { driverInfo, uiUrl } = await job.reaches("RUNNING");
    for (const link of [driverInfo!.webUIIngressAddress, uiUrl]) await opens(link, "Active Jobs");
    await eventually(async () => expect((await job.read()).status!.stall).toMatchObject({ finishedTasks: 4 }));
    shared.write("go");

    expect(await expectHistory(job)).toMatch(id);
    expect((await job.objects()).filter((name) => name.startsWith("pod/"))).toEqual([`pod/${job.name}-driver`]);
    expect((await job.driver())!.spec!.serviceAccountName).toBe(serviceAccount ?? "spark-operator-spark");
    expect(JSON.stringify(await eventsAbout(job.name, namespace))).toContain("spec.executor.instances has no effect");
    await eventually(async () => {
      const [{ spec, status }] = await recordsOf(job, 1);
      expect(spec).toMatchObject({ sizes: { instances: 0 }, usage: { coreSeconds: expect.any(Number) } });
      expect(status).toMatchObject({ efficiency: { widestStage: 1 } });
    }, 180);
  },
  LIMIT_MS,
);

const TABLE = `
spark.sql("CREATE TABLE t USING parquet AS SELECT * FROM range(3)")
print("rows", spark.table("t").count())`;

test(
  "a table that would vanish with the pod is not written, unless the job asks for such a warehouse",
  async () => {
    await ensureHistoryServer();
    const create = (sparkConf = {}) => createJob(sparkSpec(sharedDirectory(), TABLE, { singlePod: true, sparkConf }));
    const { applicationState } = await (await create()).reaches("FAILED", 400);
    expect(applicationState!.errorMessage).toContain("set spark.sql.warehouse.dir to a volume or a bucket");
    const scratch = await create({ "spark.sql.warehouse.dir": "/tmp/tables", "spark.log.level": "WARN" });
    await expectHistory(scratch);
    expect(await scratch.log()).toContain("rows 3");
  },
  LIMIT_MS,
);

test(
  "a task that exhausts the heap is retried with more for the driver",
  async () => {
    const program = `print(spark.range(0, 1, 1, 1).selectExpr("size(sequence(1L, 40000000L + id))").first())`;
    const restartPolicy = { type: "OnFailure", onFailureRetries: 1, onOutOfMemory: { factor: 6, maxMemory: "3g" } };
    const job = await createJob(sparkSpec(sharedDirectory(), program, { singlePod: true, restartPolicy }));
    expect((await job.reaches("COMPLETED", 500)).raisedMemory).toEqual({ driver: { memory: "3g" } });
  },
  LIMIT_MS,
);

// The second log is the larger, because a server that was reading the first as it was replaced looks again only then.
const TWO_CONTEXTS = `
import sys
from pyspark import SparkContext
for name, tasks in [("first", 1), ("second", 16)]:
    with SparkContext(*sys.argv[1:], appName=name) as context:
        print("counted by", name, context.range(4, numSlices=tasks).count())`;

test.each([
  ["singlePod", { singlePod: true }, /^spark-/],
  ["a local master in the program", { arguments: ["local[1]"] }, /^local-/],
])(
  "with %s, two SparkContexts in turn complete, and the links open the last one's history",
  async (_, mode, id) => {
    await ensureHistoryServer();
    const shared = sharedDirectory();
    const spec = sparkSpec(shared, "", mode);
    shared.write("main.py", TWO_CONTEXTS);
    const job = await createJob(spec);
    expect(await expectHistory(job)).toMatch(id);
    expect(await job.log()).toMatch(/counted by first 4.*counted by second 4/s);
    await opens((await job.read()).status!.historyUrl, "second");
  },
  LIMIT_MS,
);

test(
  "a UI with TLS gets no route and a reason, since its usual port only redirects",
  async () => {
    const shared = sharedDirectory();
    const keyStore = ["-keystore", `${shared.path}/ui.p12`, "-storepass", "throwaway"];
    await run(`${process.env.JAVA_HOME}/bin/keytool`, ["-genkeypair", "-keyalg", "EC", "-dname", "CN=a", ...keyStore]);
    const sparkConf = {
      "spark.ssl.ui.enabled": "true",
      "spark.ssl.ui.protocol": "TLSv1.2",
      "spark.ssl.ui.keyStore": "/shared/ui.p12",
      "spark.ssl.ui.keyStorePassword": "throwaway",
    };
    const program = `print("ready", flush=True)\ntime.sleep(600)`;
    const job = await createJob(sparkSpec(shared, program, { singlePod: true, sparkConf }));
    await eventually(async () => expect(await job.log()).toContain("ready\n"), 400);
    const answer = await fetch(`http://${(await job.driver())!.status!.podIP}:4040/jobs/`, { redirect: "manual" });
    expect(answer.headers.get("location")).toMatch(/^https:.*:4440\//);

    const { driverInfo, conditions, uiUrl } = await job.reaches("RUNNING");
    const reason = expect.stringContaining("cannot reach a UI with TLS");
    expect(driverInfo).toEqual({ podName: `${job.name}-driver` });
    expect(conditions).toContainEqual(expect.objectContaining({ type: "Exposed", status: "False", message: reason }));
    expect(await (await fetch(portal.origin + new URL(uiUrl!).pathname)).text()).toContain("gives its UI TLS");
    await job.delete();
  },
  LIMIT_MS,
);

const CLIENT = `
import sys
from pyspark.sql import SparkSession
spark = SparkSession.builder.remote(sys.argv[1]).getOrCreate()
print(spark.range(101).selectExpr("sum(id)").first()[0], [row[0].split("/")[-1] for row in spark.sql("LIST FILES").collect()])
spark.range(3).write.saveAsTable("numbers")`;

test(
  "a Connect server in one pod answers, has its deps, and refuses a table that would vanish",
  async () => {
    const client = await sandboxClient(groupPrefix);
    const metadata = { namespace, name: "solo" };
    const deps = { files: ["/opt/entrypoint.sh"] };
    const spec = { singlePod: true, image: "localhost/spark:4.1.2", server: { memory: "512m" }, deps };
    await client.create(SPARK_CONNECT, { metadata, spec } as any);
    const { url, webUIAddress } = await eventually(async () => {
      const { status } = (await client.get(SPARK_CONNECT, metadata))!;
      expect(status).toMatchObject({ state: "Ready" });
      return status!;
    }, 400);
    const address = url!.replace(".svc:", ".svc.cluster.local:");
    expect(await run(process.env.CONNECT_PYTHON!, ["-c", CLIENT, address])).toMatchObject({
      stdout: "5050 ['entrypoint.sh']\n",
      output: expect.stringContaining("no-shared-warehouse--set-spark.sql.warehouse.dir"),
    });
    await opens(webUIAddress, "Completed Jobs");
    expect(await client.list(POD, { namespace, labelSelector: "spark-role=executor" })).toEqual([]);
    await client.delete(SPARK_CONNECT, metadata);
  },
  LIMIT_MS,
);
