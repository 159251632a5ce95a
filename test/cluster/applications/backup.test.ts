// Follows docs/backup.md. schedules/restore.test.ts has more on what a schedule remembers.
import { readFileSync } from "node:fs";
import { ANNOTATIONS } from "../../../operator/api/labels";
import { SCHEDULED_APPLICATION } from "../../../operator/api/scheduled-application/kind";
import { SPARK_APPLICATION } from "../../../operator/api/spark-application/kind";
import { SPARK_CONNECT } from "../../../operator/api/spark-connect/kind";
import { RESULT_ANNOTATION } from "../../../operator/core/application/result";
import { Job, parkedSpec } from "../../support/applications";
import { eventsAbout, eventually, kubectl, run, sandboxClient, succeeded } from "../../support/cluster";
import { exited, setPodStatus } from "../../support/parked-pods";
import { scratchDirectory } from "../../support/projects";
import { recordsOf } from "../../support/runs";
import { useTrialOperator } from "../../support/trial-operator";

const { namespace, groupPrefix, createJob } = useTrialOperator();
afterAll(Job.deleteAll);

const [BACK_UP, RESTORE] = [...readFileSync("docs/backup.md", "utf8").matchAll(/```sh\n([^`]*)```/g)].map(
  ([, command]) => command.replace(/(?<=[ ,])(scheduled)?spark(app|conn|rec|use)\b/g, `${groupPrefix}-$&`),
);

async function finish(job: Job, exitCode: number) {
  await job.reaches("SUBMITTED");
  await setPodStatus(await sandboxClient(), await job.driver(), exited(exitCode));
  await eventually(async () => expect((await job.read()).metadata.annotations?.[RESULT_ANNOTATION]).toBeDefined());
  return (await job.read()).status!;
}

test.concurrent("the page's commands restore a namespace, and only what had not finished runs", async () => {
  const client = await sandboxClient(groupPrefix);
  const directory = scratchDirectory();
  const shell = async (command: string) =>
    succeeded(
      await run("bash", ["-c", `set -o pipefail; cd ${directory}; ${command}`], { env: { NAMESPACE: namespace } }),
    );
  const metadata = { namespace, name: "nightly", annotations: { [ANNOTATIONS.runNow]: "old" } };
  await client.create(SCHEDULED_APPLICATION, {
    metadata,
    spec: { schedule: "@yearly", template: parkedSpec() },
  } as any);
  const server = {
    sparkVersion: "4.1.2",
    image: "none",
    executor: {},
    server: { template: { spec: { schedulerName: "nobody" } } },
  };
  await client.create(SPARK_CONNECT, { metadata: { namespace, name: "server" }, spec: server } as any);
  const [done, failed, unfinished] = await Promise.all([1, 2, 3].map(() => createJob(parkedSpec())));
  const scheduled = await eventually(async () => {
    const names = (await client.list(SPARK_APPLICATION, { namespace })).map(({ metadata }) => metadata.name);
    expect(names).toHaveLength(5);
    return new Job(
      names.find((name) => name.startsWith("nightly"))!,
      namespace,
      groupPrefix,
    );
  });
  const finished = [done, failed, scheduled];
  const before = await Promise.all(finished.map((job) => finish(job, job === failed ? 3 : 0)));

  await shell(BACK_UP);
  await shell("kubectl delete --filename backup.json --ignore-not-found");
  await eventually(async () =>
    expect(await kubectl("get", "pods", `--namespace=${namespace}`, "--output=name")).toBe(""),
  );
  await shell(RESTORE);

  for (const [index, job] of finished.entries()) {
    const { applicationState, submissionID, terminationTime, executionAttempts, duration } = before[index];
    expect(await job.reaches(applicationState!.state)).toMatchObject({
      ...{ applicationState, submissionID, terminationTime, executionAttempts, duration },
      conditions: expect.arrayContaining([expect.objectContaining({ type: "Restored", status: "True" })]),
    });
  }
  await Promise.all([unfinished, new Job("server", namespace, groupPrefix)].map((job) => job.reaches("SUBMITTED")));
  await eventually(async () => expect((await scheduled.read()).metadata.ownerReferences).toHaveLength(1));
  expect(await client.list(SPARK_APPLICATION, { namespace })).toHaveLength(5);

  // A backup tool may be set to write the old status back.
  await eventually(async () => client.replaceStatus(SPARK_APPLICATION, await failed.read(), before[1]));
  await client.mergePatch(SPARK_APPLICATION, done, { metadata: { annotations: { [ANNOTATIONS.runNow]: "1" } } });
  await eventually(async () => expect(await done.driver()).toBeDefined());
  await eventually(async () => expect((await done.read()).metadata.annotations![RESULT_ANNOTATION]).toBeUndefined());
  expect([await failed.driver(), await scheduled.driver()]).toEqual([undefined, undefined]);
  await Promise.all([failed.reaches("FAILED"), recordsOf(failed, 1), recordsOf(scheduled, 1)]);
});

test.concurrent("replace --force says how to run the job again, and a copy or an edit runs", async () => {
  const job = await Job.create(parkedSpec());
  await finish(job, 0);
  const dump: any = await job.read();
  const send = async (verb: string[], object: object) =>
    succeeded(await run("kubectl", [...verb, "--filename=-"], { input: JSON.stringify(object) })).output;

  expect(await send(["replace", "--force"], dump)).toMatch(new RegExp(`Warning: ${job.name}: .*does not run.*run-now`));
  await job.reaches("COMPLETED");
  await eventually(async () =>
    expect(await eventsAbout(job.name)).toContainEqual(
      expect.objectContaining({ reason: "SparkApplicationRestored", message: expect.stringContaining("run-now") }),
    ),
  );

  const copy = new Job(`${job.name}-copy`);
  expect(await send(["create"], { ...dump, metadata: { ...dump.metadata, name: copy.name } })).not.toContain("run-now");
  await send(["replace", "--force"], { ...dump, spec: { ...dump.spec, arguments: ["edited"] } });
  await Promise.all([copy.reaches("SUBMITTED"), job.reaches("SUBMITTED")]);
});
