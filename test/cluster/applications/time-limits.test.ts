import { RESOURCE_QUOTA } from "../../../operator/api/kinds";
import { SPARK_APPLICATION } from "../../../operator/api/spark-application/kind";
import { FOR_EVER, parkedSpec, tinySpec, type Job } from "../../support/applications";
import { eventsAbout, eventually, kubectl, sandboxClient } from "../../support/cluster";
import { useTrialOperator } from "../../support/trial-operator";

const { namespace, groupPrefix, createJob, restart } = useTrialOperator({
  ui: { urlFormat: "limits.example/{{$appName}}" },
});
const resource = `sparkapplications.${groupPrefix}.sparkoperator.k8s.io`;
const reasons = async (job: Job) => (await eventsAbout(job.name, namespace)).map(({ reason }) => reason);

async function askForRun(job: Job, value: string) {
  await kubectl(
    "annotate",
    "--overwrite",
    `--namespace=${namespace}`,
    resource,
    job.name,
    `sparkoperator.k8s.io/run-now=${value}`,
  );
  await eventually(async () => expect((await job.read()).status!.observedRunNow).toBe(value));
}

describe("side by side", () => {
  test.concurrent("run-now reruns a failed job once for each value, and leaves an event on a running one", async () => {
    const [failed, running] = await Promise.all([createJob(tinySpec("exit 3")), createJob(parkedSpec())]);
    const { submissionID } = await failed.reaches("FAILED");
    await askForRun(failed, "first");
    const again = await failed.reaches("FAILED");
    expect(again).toMatchObject({ executionAttempts: 1, submissionID: expect.not.stringMatching(submissionID!) });

    const before = await running.reaches("SUBMITTED");
    await askForRun(running, "first");
    expect((await running.reaches("SUBMITTED")).submissionID).toBe(before.submissionID);
    await eventually(async () => expect(await reasons(running)).toContain("SparkApplicationRerunSkipped"));
    expect((await reasons(failed)).filter((it) => it === "SparkApplicationRerun")).toHaveLength(1);
    expect((await failed.read()).status!.submissionID).toBe(again.submissionID);
  });

  test.concurrent("a run deadline stops the driver and keeps its log, and the wide list says so", async () => {
    const job = await createJob(tinySpec(`echo stuck here; ${FOR_EVER}`));
    await job.reaches("RUNNING");
    const list = () => kubectl("get", `--namespace=${namespace}`, resource, job.name, "--output=wide");
    expect(await list()).toContain(`http://limits.example/${job.name}`);
    await job.edit({ runDeadlineSeconds: 1 });
    await job.reaches("FAILED");
    expect(await list()).toMatch(/CAUSE +DURATION +URL[^]* RunDeadline +(\d+m)?\d+s /);
    await eventually(async () => expect((await job.driver())!.status!.phase).toBe("Failed"));
    expect(await job.log()).toContain("stuck here");
  });

  test.concurrent("an attempt that passes its run deadline is retried", async () => {
    const restartPolicy = { type: "OnFailure", onFailureRetries: 1, onFailureRetryInterval: 1 };
    const job = await createJob(parkedSpec({ runDeadlineSeconds: 1, restartPolicy }));
    expect(await job.reaches("FAILED")).toMatchObject({ failureCause: "RunDeadline", executionAttempts: 2 });
  });

  test.concurrent("driver and executor need not be written, even with no webhook", async () => {
    const { driver, executor, ...spec } = parkedSpec({ sparkConf: { "spark.kubernetes.scheduler.name": "nobody" } });
    expect(await (await createJob(spec)).reaches("SUBMITTED")).toMatchObject({ executionAttempts: 1 });
  });
});

test("default limits spare jobs that were running or had finished, and apply to later ones", async () => {
  const [finished, running] = await Promise.all([createJob(tinySpec("true")), createJob(parkedSpec())]);
  await Promise.all([finished.reaches("COMPLETED"), running.reaches("SUBMITTED")]);
  await restart({ applicationDefaults: { all: { timeToLiveSeconds: 1, runDeadlineSeconds: 1 } } });
  const [later, exempt] = await Promise.all([
    createJob(parkedSpec()),
    createJob(parkedSpec({ runDeadlineSeconds: 0 })),
  ]);
  await eventually(async () => expect(await later.read()).toBeUndefined());
  await Promise.all([
    finished.reaches("COMPLETED", 0),
    running.reaches("SUBMITTED", 0),
    exempt.reaches("SUBMITTED", 0),
  ]);
});

describe("a quota", () => {
  const sized = (coreRequest: string, spec: object = {}) => parkedSpec({ driver: { coreRequest }, ...spec });
  const waitsFor = (job: Job, message: string) =>
    eventually(async () =>
      expect((await job.read()).status!.conditions).toMatchObject([
        { reason: "Waiting", message: expect.stringContaining(message) },
      ]),
    );
  const applicationDefaults = { all: { quotaWaitSeconds: 600 } };

  beforeAll(async () => {
    const client = await sandboxClient(groupPrefix);
    for (const { metadata } of await client.list(SPARK_APPLICATION, { namespace }))
      await client.delete(SPARK_APPLICATION, metadata);
    await kubectl("create", "quota", "cpu", `--namespace=${namespace}`, "--hard=requests.cpu=10");
    await eventually(async () =>
      expect((await client.get(RESOURCE_QUOTA, { namespace, name: "cpu" }))!.status!.used).toEqual({
        "requests.cpu": "0",
      }),
    );
  });

  test("that is full is waited for, within the limit, unless the job could never fit", async () => {
    await restart({ applicationDefaults });
    const holder = await createJob(sized("6"));
    await holder.reaches("SUBMITTED");
    const [patient, ...others] = await Promise.all(
      [sized("6"), sized("6", { quotaWaitSeconds: 0 }), sized("6", { quotaWaitSeconds: 2 }), sized("11")].map(
        createJob,
      ),
    );
    const failures = await Promise.all(others.map((job) => job.reaches("FAILED")));
    expect(failures.map((it) => [it.failureCause, /waited 2 s/.test(it.applicationState!.errorMessage!)])).toEqual([
      ["Submission", false],
      ["Submission", true],
      ["Submission", false],
    ]);
    await waitsFor(patient, "exceeded quota: cpu");
    await holder.delete();
    expect(await patient.reaches("SUBMITTED")).toMatchObject({ submissionAttempts: 1 });
  });

  test("that is enforced must have room for the executors too", async () => {
    await restart({ applicationDefaults, webhook: { resourceQuotaEnforcement: true } });
    // A recount that overlaps a pod's admission leaves that pod out for minutes. A change to the quota forces another.
    const client = await sandboxClient();
    const quota = { namespace, name: "cpu" };
    await client.mergePatch(RESOURCE_QUOTA, quota, { spec: { hard: { "requests.cpu": "9" } } });
    await eventually(async () =>
      expect((await client.get(RESOURCE_QUOTA, quota))!.status).toEqual({
        hard: { "requests.cpu": "9" },
        used: { "requests.cpu": "6" },
      }),
    );
    const job = await createJob(sized("1", { executor: { coreRequest: "5" } }));
    await waitsFor(job, "the application needs 6 of requests.cpu");
    await kubectl("delete", "quota", "cpu", `--namespace=${namespace}`);
    await job.reaches("SUBMITTED");
  });
});
