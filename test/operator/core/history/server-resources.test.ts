import { built, onS3, withConfig } from "./servers";

const DEFAULTS = { requests: { cpu: "50m", memory: "512Mi" }, limits: { cpu: "2", memory: "2048Mi" } };
const overriding = (container: object) => ({
  podOverride: { spec: { containers: [{ name: "spark-history", ...container }] } },
});

test("each container of a server with no resources has what a quota asks for, and the heap stays Spark's", () => {
  const bucket = onS3({ inline: { bucket: "logs" } });
  const downloading = {
    ...bucket,
    clusterConfig: { ...bucket.clusterConfig, extraJars: { urls: ["https://a/b.jar"] } },
  };
  const servers = [built(downloading), withConfig({ eventLog: { enabled: true } })];
  const containers = servers.flatMap(({ pod }) => [...pod().containers, ...pod().initContainers]);
  expect(containers.map(({ resources }) => resources)).toEqual(Array(5).fill(DEFAULTS));
  expect(servers[0]!.env()).not.toHaveProperty("SPARK_DAEMON_MEMORY");
});

test.each([
  [{ envOverrides: { SPARK_DAEMON_MEMORY: "8G" } }, "11008Mi"],
  [overriding({ env: [{ name: "SPARK_DAEMON_MEMORY", value: "4096m" }] }), "5888Mi"],
  [overriding({ env: [{ name: "SPARK_DAEMON_MEMORY", valueFrom: { configMapKeyRef: { key: "k" } } }] }), undefined],
  [overriding({ envFrom: [{ configMapRef: { name: "env" } }] }), undefined],
  [overriding({ resources: { requests: { memory: "6Gi" } } }), undefined],
  [{ envOverrides: { _JAVA_OPTIONS: "-Xmx8g" } }, undefined],
  [{ commandArgsOverrides: ["sh", "-c", "SPARK_DAEMON_MEMORY=8g start"] }, undefined],
])("a server with %j gets the memory limit %s", (sparkHistory, limit) =>
  expect(built({ sparkHistory }).container().resources.limits.memory).toBe(limit),
);

test("what the spec sets is kept, and only the rest is added", () => {
  expect(withConfig({ resources: { cpu: { min: 4 }, memory: { limit: "1Gi" } } }).container().resources).toEqual({
    requests: { cpu: "4", memory: "1Gi" },
    limits: { memory: "1Gi" },
  });
  expect(withConfig({ resources: { cpu: { max: "10m" } } }).container().resources).toEqual({
    requests: { memory: "512Mi" },
    limits: { cpu: "10m", memory: "2048Mi" },
  });
});
