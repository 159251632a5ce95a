import { readFileSync } from "node:fs";
import { JOB, POD } from "../../../operator/api/kinds";
import { labelsOf } from "../../../operator/api/labels";
import { keyFor } from "../../../operator/core/fast-start/archive";
import { archiveMounts } from "../../../operator/core/fast-start/mount";
import { isLive } from "../../../operator/core/fast-start/policy";
import { example, Job } from "../../support/applications";
import { eventually, kubectl, sandboxClient, unique } from "../../support/cluster";
import { archivesIn, readyArchive } from "../../support/fast-start";

const { spec: PI } = example("pi");
const name = unique("fast-start");
let archive: Awaited<ReturnType<typeof readyArchive>>;

beforeAll(async () => {
  const client = await sandboxClient();
  // Earlier tests have usually prompted the archive. Without one, no other may hold it back.
  if (!(await archivesIn(client, "default")).some((each) => each.key === keyFor(PI.image) && isLive(each))) {
    await kubectl("delete", "configmaps", `--selector=${labelsOf(client).archive}`);
    expect((await (await Job.create(PI)).reaches("COMPLETED")).fastStart!.reason).toBe("NotReady");
  }
  archive = await readyArchive(client, "default", PI.image);
}, 900_000);

afterAll(async () => {
  await Job.deleteAll();
  await kubectl("delete", "pod,configmap", name, "--ignore-not-found", "--wait=false");
});

test("both roles start from the archive, and still read the job's configuration files", async () => {
  const log4j = [
    ...["rootLogger.level = info", "rootLogger.appenderRef.out.ref = out", "appender.out.type = Console"],
    ...[
      "appender.out.name = out",
      "appender.out.layout.type = PatternLayout",
      "appender.out.layout.pattern = own %m%n",
    ],
  ];
  await kubectl("create", "configmap", name, `--from-literal=log4j2.properties=${log4j.join("\n")}`);
  const javaOptions = "-Xlog:class+load:stdout:none";
  const job = await Job.create({
    ...PI,
    sparkConfigMap: name,
    driver: { ...PI.driver, javaOptions },
    executor: { ...PI.executor, javaOptions, deleteOnTermination: false },
  });
  const { fastStart, executorState } = await job.reaches("COMPLETED");
  expect(fastStart).toMatchObject({ reason: "Used", archive: archive.metadata.name });
  for (const log of [await job.log(), await job.log(Object.keys(executorState!)[0])]) {
    expect(log.match(/^org.apache.spark.SparkEnv source: .*/m)![0]).toMatch(/shared objects file/);
    expect(log.match(/^own /m)).toBeTruthy();
  }
  expect(await (await sandboxClient()).get(JOB, archive.metadata)).toBeUndefined();
});

test("whatever is wrong with the archive, the image or the class path, the JVM starts and its log says how", async () => {
  const [scripts, original] = archiveMounts(archive.metadata.name, true);
  const volumes = [
    scripts.volume,
    original.volume,
    { name: "copy", emptyDir: {} },
    { name: "shuffled", emptyDir: { medium: "Memory" } },
  ];
  const volumeMounts = [
    scripts.mount,
    { ...original.mount, mountPath: "/original" },
    { name: "copy", mountPath: original.mount.mountPath },
    { name: "shuffled", mountPath: "/shuffled" },
  ];
  const script = readFileSync("test/support/fast-start-cases.sh", "utf8").replaceAll("$", () => "$$");
  const container = { name: "cases", image: PI.image, command: ["bash", "-c", script], volumeMounts };
  const pod = {
    metadata: { name, namespace: "default" },
    spec: { restartPolicy: "Never", containers: [container], volumes },
  };
  const client = await sandboxClient();
  await client.create(POD, pod);
  await eventually(
    async () => expect((await client.get(POD, pod.metadata))!.status!.phase).toMatch(/Succeeded|Failed/),
    280,
  );
  expect((await kubectl("logs", name)).trim().split("\n")).toEqual([
    "as made: 0 Used 1",
    "a large heap: 0 JavaOptions 0",
    "a configuration file: 0 Used 1",
    "a file that a jar has too: 0 Shadowing 0",
    "a class of the job's: 0 ClassPath 0",
    "a shuffled directory: 0 Used 1",
    "an added jar: 0 Stale 0",
    "another JVM: 0 OtherJvm 0",
    "a corrupted body: 0 Corrupt 0",
    "a truncated archive: 0 Corrupt 0",
    "a rebuilt jar: 0 Stale 0",
    "no archive: 0 Missing 0",
  ]);
});
