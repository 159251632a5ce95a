import { operatorMetrics } from "../../../operator/controllers/operator-metrics";
import { settingsFor } from "../../support/config";

test("an application's lifecycle is counted under Kubeflow's names, with the prefix and labels of the stack", async () => {
  const { applications, registry } = operatorMetrics(
    settingsFor({ metrics: { prefix: "our-", labels: ["app-type", "team", "namespace"] } }).metrics,
  );
  const application: any = {
    metadata: { namespace: "jobs", labels: { "app-type": "etl" }, creationTimestamp: new Date().toISOString() },
    spec: { executor: {} },
  };
  const times = {
    lastSubmissionAttemptTime: "2027-01-01T00:00:00Z",
    terminationTime: "2027-01-01T00:00:42Z",
    runNumber: 1,
  };
  const enter = (state: string, executorState = {}) => {
    const status: any = { ...times, applicationState: { state }, executorState };
    applications.count(application, status);
    application.status = status;
  };
  const values = async () => {
    const samples = [
      ...(await registry.metrics()).matchAll(
        /^our_spark_(\w+)\{app_type="etl",team="Unknown",namespace="jobs"\} (\S+)$/gm,
      ),
    ];
    return Object.fromEntries(samples.map(([, name, value]) => [name, Number(value)]));
  };
  applications.track(() => [applications.sampleOf(application)], new AbortController().signal);

  for (const state of ["SUBMITTED", "RUNNING", "UNKNOWN"]) enter(state);
  enter("RUNNING", { a: "RUNNING", b: "FAILED" });
  expect(await values()).toMatchObject({ application_running_count: 1, executor_running_count: 1 });
  for (const state of ["SUCCEEDING", "COMPLETED"]) enter(state, { a: "COMPLETED", b: "FAILED" });
  expect(await values()).toMatchObject({
    application_count: 1,
    application_submit_count: 1,
    application_success_count: 1,
    application_running_count: 0,
    application_success_execution_time_seconds_sum: 42,
    application_submit_latency_seconds_count: 1,
    application_submit_latency_seconds_histogram_count: 1,
    application_start_latency_seconds_count: 1,
    application_start_latency_seconds_histogram_count: 1,
    executor_success_count: 1,
    executor_failure_count: 1,
  });
  for (const state of ["SUBMISSION_FAILED", "FAILED"]) enter(state);
  expect(await values()).toMatchObject({
    application_failed_submission_count: 1,
    application_failure_count: 1,
    application_failure_execution_time_seconds_count: 1,
  });
});

test("a namespace cannot create series without end, or use up another's", () => {
  const { applications } = operatorMetrics(settingsFor().metrics);
  const valueFor = (namespace: string, app_type: string) =>
    applications.sampleOf({ metadata: { namespace, labels: { app_type } }, spec: {} } as any).application.labels
      .app_type;
  const values = Array.from({ length: 300 }, (_, index) => valueFor("flood", `type${index}`));
  expect([new Set(values).size, values.at(-1), valueFor("quiet", "new")]).toEqual([201, "Other", "new"]);
});

test.each([
  ["FAILING", 20, "3"],
  ["RUNNING", 9, "3"],
  ["RUNNING", 11, undefined],
  ["FAILED", 1, undefined],
  ["SUSPENDED", 1, undefined],
])("a series of failures, in the state %s and %i minutes after the submission", async (state, minutes, expected) => {
  const { applications, registry } = operatorMetrics(settingsFor().metrics);
  const lastSubmissionAttemptTime = new Date(Date.now() - minutes * 60_000).toISOString();
  const status = { applicationState: { state }, consecutiveFailures: 3, lastSubmissionAttemptTime };
  const application: any = { metadata: { namespace: "jobs", name: "stream" }, spec: {}, status };
  applications.track(() => [applications.sampleOf(application)], new AbortController().signal);
  const series = /consecutive_failures\{job_namespace="jobs",application="stream"\} (\d+)/;
  expect(series.exec(await registry.metrics())?.[1]).toBe(expected);
});
