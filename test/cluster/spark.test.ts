import { example, Job } from "../support/applications";
import { eventsAbout, kubectl, operatorLog, unique } from "../support/cluster";

afterAll(Job.deleteAll);

test.concurrent.each(["4.1.2", "3.5.5"])("Spark %s computes Pi on a driver and an executor", async (version) => {
  const { spec } = example("pi");
  const executor = { ...spec.executor, deleteOnTermination: false };
  const image = `localhost/spark:${version}`;
  const job = await Job.create({ ...spec, image, sparkVersion: version, executor }, { name: unique("pi") });
  const status = await job.reaches("COMPLETED");

  const log = await job.log();
  expect(log).toMatch(/Pi is roughly 3\.1/);
  expect(log).toContain(`Running Spark version ${version}`);
  expect(Object.values(status.executorState!)).toEqual(["COMPLETED"]);
  expect(Date.parse(status.terminationTime!)).toBeGreaterThan(Date.parse(status.lastSubmissionAttemptTime!));

  const executorPod = Object.keys(status.executorState!)[0];
  const executorsOfRun = await kubectl(
    "get",
    "pods",
    `--selector=spark-role=executor,spark-app-selector=${status.sparkApplicationId}`,
  );
  expect(executorsOfRun).toContain(executorPod);
  const executorLog = await job.log(executorPod);
  expect(executorLog).toContain("Finished task");
  for (const text of [log, executorLog, await operatorLog()])
    expect(text).not.toMatch(/forbidden|(code|status)\W+403/i);
  for (const pod of [`${job.name}-driver`, executorPod]) {
    const reasons = (await eventsAbout(pod)).map(({ reason }) => reason);
    expect(reasons).toContain("Started");
    expect(reasons).not.toContain("FailedMount");
  }
  expect(await kubectl("get", "sparkapp", job.name)).toMatch(
    /^NAME +SUSPEND +STATUS +ATTEMPTS +START +FINISH +AGE\n\S+ +COMPLETED +1 +\S+Z +\S+Z /,
  );
});
