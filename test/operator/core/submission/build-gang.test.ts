import { describeProblem } from "../../../../operator/api/problem";
import { checkApplication } from "../../../../operator/core/application/check";
import { example } from "../../../support/applications";
import { settingsFor } from "../../../support/config";

const settings = settingsFor();
const check = (spec: object) =>
  checkApplication({ name: "pi", namespace: "jobs" }, { ...example("gang").spec, ...spec }, settings);
const taskGroups = (spec: object) =>
  JSON.parse(
    check({ batchScheduler: "yunikorn", ...spec }).submission.pod.metadata!.annotations![
      "yunikorn.apache.org/task-groups"
    ],
  );

test("a gang reserves Spark's sizes with their overhead, sidecars and GPUs", () => {
  const sidecars = [{ name: "a", image: "a", resources: { limits: { cpu: "100m", memory: "1G" } } }];
  const executor = { instances: 2, memory: "512m", gpu: { name: "nvidia.com/gpu", quantity: 1 } };
  expect(check({ driver: { memory: "1g", sidecars }, executor }).submission.group!.object.spec).toEqual({
    minMember: 1,
    queue: "default",
    minResources: { cpu: "3100m", memory: String((1433 + 2 * 896) * 2 ** 20 + 1e9), "nvidia.com/gpu": "2" },
  });
});

test("YuniKorn's placeholders go where the pods will, with room for Python's memory", () => {
  const sparkConf = { "spark.executor.pyspark.memory": "1g", "spark.kubernetes.executor.node.selector.disk": "fast" };
  expect(taskGroups({ sparkConf, nodeSelector: { pool: "a" } })).toMatchObject([
    {
      name: "spark-driver",
      minMember: 1,
      minResource: { cpu: "1000m", memory: "1433Mi" },
      nodeSelector: { pool: "a" },
    },
    {
      name: "spark-executor",
      minMember: 4,
      minResource: { memory: "1920Mi" },
      nodeSelector: { pool: "a", disk: "fast" },
    },
  ]);
});

test("dynamic allocation from zero forces no executor", () => {
  const spec = { executor: {}, dynamicAllocation: { enabled: true, minExecutors: 0 } };
  expect(taskGroups(spec)).toHaveLength(1);
  expect(check(spec).submission.group!.object.spec).toMatchObject({ minResources: { cpu: "1000m", memory: "1433Mi" } });
});

test.each(["1g", "512m"])("Spark's %s is refused where Kubernetes would misread it", (memory) =>
  expect(() => check({ batchSchedulerOptions: { resources: { memory } } })).toThrow(
    `"${memory}" is not a Kubernetes quantity`,
  ),
);

test("an option that the scheduler lacks gets a warning", () =>
  expect(check({ batchScheduler: "kube-scheduler" }).warnings.map(describeProblem)).toEqual([
    expect.stringMatching(/queue has no effect with kube-scheduler/),
  ]));
