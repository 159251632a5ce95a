import { problems, submit } from "./support";

const SCRIPT = { template: { spec: { containers: [{ command: ["sh"] }] } } };
const OFF_HEAP = { "spark.memory.offHeap.enabled": "true" };

test.each([
  [{ driver: { memory: "4" } }, /^spec.driver.memory.* is 4 MiB, .* less than 450 MiB: write 512m or more/],
  [{ executor: { memory: "256m" } }, /^spec.executor.memory: "256m" is 256 MiB/],
  [{ sparkConf: { "spark.executor.memory": "449m" } }, /less than 450 MiB/],
  [{ executor: { memory: "256m" }, sparkConf: { "spark.testing.memory": "600000000" } }, /less than 450 MiB/],
  [{ driver: { memory: "2g" }, sparkConf: { "spark.testing.reservedMemory": String(2 ** 30) } }, /^spec.exec.*1536/],
  [{ driver: { memory: "2147483648" } }, /counts mebibytes, not bytes/],
  [{ executor: { memoryOverhead: "0.2" } }, /^spec.executor.memoryOverhead: "0.2" is less than a mebibyte/],
  [{ sparkConf: OFF_HEAP }, /offHeap.size"\] must be at least a mebibyte/],
  [{ sparkConf: { ...OFF_HEAP, "spark.memory.offHeap.size": "4096" } }, /must be at least a mebibyte/],
])("%j is refused", (spec, message) => expect(problems(spec)).toEqual([expect.stringMatching(message)]));

test.each([
  { driver: { memory: "480m" }, executor: { memory: "2048", memoryOverhead: "0" } },
  { driver: { memory: "32m", ...SCRIPT } },
  { driver: { memory: "256m" }, sparkConf: { "spark.testing.memory": "600000000" } },
  { driver: { memory: "256m" }, executor: { memory: "256m" }, sparkConf: { "spark.testing.reservedMemory": "0" } },
  { executor: { memory: "256m" }, sparkConf: { "spark.testing": "true" } },
])("%j runs", (spec) => expect(submit(spec).warnings).toEqual([]));

test.each([
  { executor: { memory: "450m" } },
  { executor: { memory: "256m" }, driver: SCRIPT },
  { executor: { memory: "256m" }, sparkConfigMap: "defaults" },
  { driver: { memory: "256m", javaOptions: "-Dspark.testing.memory=600000000" } },
])("%j may run, and gets a warning", (spec) =>
  expect(submit(spec).warnings).toEqual([expect.stringContaining("450 MiB")]),
);

test("deprecated keys size the pods, unless the current key is set too", () => {
  const sparkConf = {
    "spark.yarn.driver.memoryOverhead": "2g",
    "spark.yarn.executor.memoryOverhead": "1Gi",
    "spark.unsafe.offHeap": "true",
    "spark.memory.offHeap.size": "512m",
  };
  const { driver, executors, conf } = submit({ sparkConf, driver: { memoryOverhead: "500m" } });
  expect(driver.resources.requests.memory).toBe("1524Mi");
  expect(executors.resources.requests.memory).toBe("2560Mi");
  expect(conf["spark.yarn.executor.memoryOverhead"]).toBe("1024m");
});
