// What becomes of jobs when an archive's volume or Job goes wrong. Archives that are added by hand are empty.
import { chmodSync, cpSync, mkdirSync, renameSync } from "node:fs";
import { JOB, RESOURCE_QUOTA, VOLUME_CLAIM } from "../../../operator/api/kinds";
import { labelsOf } from "../../../operator/api/labels";
import { example, parkedSpec } from "../../support/applications";
import { eventually, run, succeeded } from "../../support/cluster";
import { readyArchive } from "../../support/fast-start";
import { directory, useArchiveOperators } from "../../support/fast-start-operator";
import { scratchDirectory } from "../../support/projects";

const { spec: PI } = example("pi");
const operatorWith = useArchiveOperators();

test("a driver that cannot mount the archive is created again without it, and uses up no attempt", async () => {
  const { addArchive, archives, create, client } = await operatorWith();
  const archive = await addArchive(PI.image, directory("/nowhere"));
  expect(await (await create(PI)).reaches("COMPLETED")).toMatchObject({
    fastStart: { reason: "VolumeUnavailable" },
    ...{ runNumber: 2, executionAttempts: 1, submissionAttempts: 1 },
  });
  expect(await archives()).toMatchObject([{ phase: "Failed" }]);
  await eventually(async () => expect(await client.get(VOLUME_CLAIM, archive)).toBeUndefined());
  const next = await (await create(PI)).reaches("SUBMITTED");
  expect(next.fastStart).toEqual({ reason: "NotMade", message: expect.stringContaining("could not mount") });
});

test("executors that cannot mount the archive are replaced, and the driver goes on", async () => {
  const { addArchive, create } = await operatorWith();
  const path = `${scratchDirectory("archive")}/volume`;
  mkdirSync(path);
  await addArchive(PI.image, directory(path));
  const job = await create(PI);
  await job.reaches("RUNNING");
  renameSync(path, `${path}-gone`);
  const status = await job.reaches("COMPLETED");
  expect(status).toMatchObject({ fastStart: { reason: "VolumeUnavailable" }, runNumber: 1 });
  expect(status.lastExecutorFailure).toBeUndefined();
});

test("an archive that a driver finds useless is replaced, and its Job gives way to a job that needs the quota", async () => {
  const { addArchive, archives, create, client, namespace } = await operatorWith({ storageClassName: "slow" });
  const path = scratchDirectory("archive");
  chmodSync(path, 0o755);
  await addArchive(PI.image, directory(path));
  expect((await (await create(PI)).reaches("COMPLETED")).fastStart!.reason).toBe("Missing");
  const making = await eventually(async () => (await archives()).find(({ phase }) => phase === "Making")!.metadata);
  expect(making.name).toMatch(/-2$/);

  const quota = { metadata: { name: "one", namespace }, spec: { hard: { pods: "1" } } };
  await client.create(RESOURCE_QUOTA, quota);
  await eventually(async () =>
    expect((await client.get(RESOURCE_QUOTA, quota.metadata))!.status!.used).toEqual({ pods: "1" }),
  );
  expect(await (await create(parkedSpec())).reaches("SUBMITTED")).toMatchObject({ submissionAttempts: 1 });
  expect(await client.get(JOB, making)).toBeUndefined();
});

test("an image that cannot be archived says why, and one beyond the limit gets no Job", async () => {
  const { addArchive, archives, create } = await operatorWith({ maxPerNamespace: 1 });
  const reasonAfterRun = async (image: string) => {
    await (await create({ ...PI, image })).reaches("FAILED");
    return async () => (await (await create({ ...PI, image })).reaches("FAILED")).fastStart!;
  };
  const withoutBash = await reasonAfterRun("localhost/pause:1");
  await eventually(async () => expect(await archives()).toMatchObject([{ phase: "Failed" }]));
  expect(await withoutBash()).toEqual({ reason: "NotMade", message: expect.stringContaining("bash") });

  await addArchive(PI.image, directory("/nowhere"));
  expect((await (await reasonAfterRun("localhost/busybox:1"))()).reason).toBe("LimitReached");
  expect(await archives()).toHaveLength(2);
});

test("no archive is made while old claims take up twice the limit", async () => {
  const { archives, create, client, namespace } = await operatorWith({ maxPerNamespace: 1 });
  const spec = { accessModes: ["ReadWriteMany"], resources: { requests: { storage: "1Gi" } } };
  for (const name of ["older", "old"])
    await client.create(VOLUME_CLAIM, {
      metadata: { namespace, name, labels: { [labelsOf(client).archive]: name } },
      spec,
    } as any);
  await eventually(async () => {
    const { fastStart } = await (await create({ ...PI, image: "localhost/busybox:1" })).reaches("FAILED");
    expect(fastStart!.reason).toBe("LimitReached");
  });
  expect(await archives()).toEqual([]);
});

test("an archive that no job uses is removed with its claim", async () => {
  const { addArchive, archives, client } = await operatorWith({ maxUnusedDays: 0.0002 });
  const archive = await addArchive(PI.image, directory("/nowhere"));
  await eventually(async () =>
    expect([await archives(), await client.get(VOLUME_CLAIM, archive)]).toEqual([[], undefined]),
  );
});

test("an archive that is made without a cluster, as in an image's build, serves Spark 3.5", async () => {
  const scripts = `${scratchDirectory("baked")}/scripts`;
  cpSync("fast-start", scripts, { recursive: true });
  const env = { SPARK_HOME: process.env.SPARK_HOME_3, JAVA_HOME: process.env.JAVA_HOME_3, SPARK_LOCAL_IP: "127.0.0.1" };
  succeeded(await run(`${scripts}/make-archive`, [], { env }));
  const hooked = { ...env, BASH_ENV: `${scripts}/hook`, SPARK_SUBMIT_OPTS: "-Xlog:class+load" };
  const { output } = succeeded(await run(`${env.SPARK_HOME}/bin/spark-submit`, ["--version"], { env: hooked }));
  expect(output.match(/Fast start: .*|SparkSubmit source: .*/g)!.sort()).toEqual([
    "Fast start: Used",
    "SparkSubmit source: shared objects file",
  ]);
});

test("a Python job in one pod, with no rights, gets an archive with the classes that it loads from Spark's jars", async () => {
  const { client, namespace, create } = await operatorWith();
  const own = { ...PI.driver, serviceAccount: "default" };
  const spec = (driver = {}) => ({ ...PI, singlePod: true, executor: {}, driver: { ...own, ...driver } });
  await (await create(spec())).reaches("COMPLETED");
  await readyArchive(client, namespace, PI.image);
  const job = await create(spec({ javaOptions: "-Xlog:class+load" }));
  expect((await job.reaches("COMPLETED")).fastStart).toMatchObject({ reason: "Used" });
  const log = await job.log();
  for (const name of ["scheduler.local.LocalSchedulerBackend", "api.python.PythonRDD"])
    expect(log).toContain(`org.apache.spark.${name} source: shared objects file`);
  expect(log.match(/\S+ source: \S+\.jar$/gm)?.length ?? 0).toBeLessThan(50);
}, 900_000);
