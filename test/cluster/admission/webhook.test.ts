import { example } from "../../support/applications";
import { run, succeeded } from "../../support/cluster";

function dryRun(change: (application: any) => unknown) {
  const application = example("pi");
  application.metadata.name = "trial";
  change(application);
  return run("kubectl", ["create", "--dry-run=server", "--output=json", "--filename=-"], {
    input: JSON.stringify(application),
  });
}

test("defaults are stored in the spec", async () => {
  const { stdout } = succeeded(await dryRun(({ spec }) => (spec.executor = {})));
  expect(JSON.parse(stdout).spec).toMatchObject({
    mode: "cluster",
    restartPolicy: { type: "Never" },
    executor: { cores: 1, memory: "1g", instances: 1 },
  });
});

test("values are taken as people type them", async () => {
  const typed = {
    suspend: "true",
    arguments: [10],
    sparkConf: { "spark.memory.fraction": 0.5 },
    executor: { instances: "2" },
  };
  const { stdout } = succeeded(await dryRun(({ spec }) => Object.assign(spec, typed)));
  expect(JSON.parse(stdout).spec).toMatchObject({
    suspend: true,
    arguments: ["10"],
    sparkConf: { "spark.memory.fraction": "0.5" },
    executor: { instances: 2 },
  });
});

test.each<[string, (application: any) => unknown]>([
  ['spec.driver.memory: "lots" is not a memory size', ({ spec }) => (spec.driver.memory = "lots")],
  ["at most 63", ({ metadata }) => (metadata.name = "a".repeat(64))],
  ["spark.master", ({ spec }) => (spec.sparkConf = { "spark.master": "local" })],
  [
    'unknown field "spec.containers[1].imagePolicy"',
    ({ spec }) => (spec.executor.sidecars = [{ name: "a", image: "a", imagePolicy: "Never" }]),
  ],
  [
    "ingressURLFormat is required",
    ({ spec }) => (spec.driverIngressOptions = [{ servicePort: 1, servicePortName: "a" }]),
  ],
  ["above the limit of 524288", ({ spec }) => (spec.arguments = ["x".repeat(600_000)])],
])("a bad application is refused on apply: %s", async (message, change) => {
  const { code, output } = await dryRun(change);
  expect(code).toBe(1);
  expect(output).toContain(message);
});

test.each([
  [{ failureRetries: 1 }, "spec.failureRetries"],
  [{ sparkConf: { "spark.driver.memory": "2g" } }, "spark.driver.memory"],
  [
    { batchScheduler: "vulcano", dynamicAllocation: { enabled: true, minExecutors: 0 } },
    "the submission will fail: spec.batchScheduler",
  ],
])("%j is accepted with a warning", async (change, text) => {
  const { output } = succeeded(await dryRun(({ spec }) => Object.assign(spec, change)));
  expect(output.match(/^Warning: .*/gm)).toEqual([expect.stringContaining(text)]);
});
