// What becomes of jobs when an archive's volume or Job goes wrong. The archives here are made by hand, and are empty.
import { cpSync, mkdirSync, renameSync } from "node:fs";
import { buildSparkAccount } from "../../../operator/core/rbac/spark-account";
import {
  CONFIG_MAP,
  JOB,
  RESOURCE_QUOTA,
  ROLE,
  ROLE_BINDING,
  SERVICE_ACCOUNT,
  VOLUME_CLAIM,
} from "../../../operator/api/kinds";
import { labelsOf } from "../../../operator/api/labels";
import { buildArchive, keyFor } from "../../../operator/core/fast-start/archive";
import { buildArchiveClaim } from "../../../operator/core/fast-start/archive-job";
import { example, Job, parkedSpec } from "../../support/applications";
import { createNamespace, eventually, kubectl, run, sandboxClient, succeeded, unique } from "../../support/cluster";
import { settingsFor } from "../../support/config";
import { archivesIn } from "../../support/fast-start";
import { startOperator } from "../../support/local-operator";
import { scratchDirectory } from "../../support/projects";

const { spec: PI } = example("pi");
const VOLUME = { apiVersion: "v1", kind: "PersistentVolume", plural: "persistentvolumes" };
const cleanUps: (() => Promise<unknown>)[] = [];
afterEach(() => Promise.all(cleanUps.splice(0).map((cleanUp) => cleanUp())));

async function operatorWith(fastStart = {}) {
  const [client, namespace] = [await sandboxClient(), await createNamespace(unique("fast-start"))];
  const config = { jobNamespaces: [namespace], fastStart };
  const settings = settingsFor(config);
  const { role, binding } = buildSparkAccount(namespace, settings.sparkAccount, settings);
  await client.apply(SERVICE_ACCOUNT, { metadata: { name: settings.sparkAccount.name, namespace } });
  await Promise.all([client.apply(ROLE, role), client.apply(ROLE_BINDING, binding)]);
  const operator = startOperator(config);
  cleanUps.push(operator.stop, () => kubectl("delete", "namespace", namespace, "--wait=false"));

  /** Its volume can be mounted only while the directory exists. */
  async function addArchive(image: string, path: string) {
    const volume = unique("archive");
    const state = { key: keyFor(image), number: 1, phase: "Ready", lastUsed: Date.now(), volume } as const;
    const { metadata } = await client.create(CONFIG_MAP, buildArchive(settings, { namespace, image }, state));
    const claim = buildArchiveClaim(metadata, settings);
    const spec = {
      accessModes: ["ReadWriteMany"],
      capacity: { storage: "1Gi" },
      hostPath: { path, type: "Directory" },
    };
    await client.create(VOLUME, { metadata: { name: volume }, spec } as any);
    await client.create(VOLUME_CLAIM, {
      ...claim,
      spec: { ...claim.spec, storageClassName: "", volumeName: volume },
    } as any);
    await eventually(async () => expect((await client.get(VOLUME_CLAIM, metadata))!.status!.phase).toBe("Bound"));
    cleanUps.push(() => kubectl("delete", "persistentvolume", volume, "--wait=false"));
    return metadata;
  }
  const archives = () => archivesIn(client, namespace);
  return { client, namespace, addArchive, archives, create: (spec: object) => Job.create(spec, { namespace }) };
}

test("a driver that cannot mount the archive is created again without it, and uses up no attempt", async () => {
  const { addArchive, archives, create, client } = await operatorWith();
  const archive = await addArchive(PI.image, "/nowhere");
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
  await addArchive(PI.image, path);
  const job = await create(PI);
  await job.reaches("RUNNING");
  renameSync(path, `${path}-gone`);
  const status = await job.reaches("COMPLETED");
  expect(status).toMatchObject({ fastStart: { reason: "VolumeUnavailable" }, runNumber: 1 });
  expect(status.lastExecutorFailure).toBeUndefined();
});

test("an archive that a driver finds useless is replaced, and its Job gives way to a job that needs the quota", async () => {
  const { addArchive, archives, create, client, namespace } = await operatorWith({ storageClassName: "slow" });
  await addArchive(PI.image, scratchDirectory("archive"));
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

  await addArchive(PI.image, "/nowhere");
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
  const archive = await addArchive(PI.image, "/nowhere");
  await eventually(async () =>
    expect([await archives(), await client.get(VOLUME_CLAIM, archive)]).toEqual([[], undefined]),
  );
});

test("an archive that is made without a cluster, as in an image's build, serves Spark 3.5", async () => {
  const scripts = `${scratchDirectory("baked")}/scripts`;
  cpSync("fast-start", scripts, { recursive: true });
  const env = { SPARK_HOME: process.env.SPARK_HOME_3, SPARK_LOCAL_IP: "127.0.0.1" };
  succeeded(await run(`${scripts}/make-archive`, [], { env }));
  const hooked = { ...env, BASH_ENV: `${scripts}/hook`, SPARK_SUBMIT_OPTS: "-Xlog:class+load" };
  const { output } = succeeded(await run(`${env.SPARK_HOME}/bin/spark-submit`, ["--version"], { env: hooked }));
  expect(output.match(/Fast start: .*|SparkSubmit source: .*/g)!.sort()).toEqual([
    "Fast start: Used",
    "SparkSubmit source: shared objects file",
  ]);
});
