import { checkApplication } from "../../../../operator/build/application/check";
import { withStackDefaults } from "../../../../operator/build/application/stack-defaults";
import { parseProperties } from "../../../../operator/build/submission/java-properties";
import { settingsFor } from "../../../support/config";

const role = { serviceAccount: "shared", priorityClassName: "low", tolerations: [{ key: "spot" }] };
const settings = settingsFor({
  applicationDefaults: {
    all: {
      image: "spark:3",
      sparkVersion: "3.5.5",
      sparkConf: { "spark.a": 1, "spark.b": 1 },
      nodeSelector: { pool: "a" },
      driver: role,
    },
    namespaces: { etl: { sparkConf: { "spark.b": 2 } } },
  },
});
const bare = { mainApplicationFile: "local:///a.py", driver: {}, executor: {} };

function submit(namespace: string, spec = {}) {
  const { pod, configMaps } = checkApplication({ name: "a", namespace }, { ...bare, ...spec }, settings).submission;
  return { pod, conf: Object.fromEntries(parseProperties(configMaps[0].data!["spark.properties"])) };
}

test("a bare manifest gets the cluster's defaults, overridden by its namespace's defaults", () => {
  const { pod, conf } = submit("etl");
  expect(pod.spec).toMatchObject({
    serviceAccountName: "shared",
    nodeSelector: { pool: "a" },
    containers: [{ image: "spark:3" }],
  });
  expect([conf["spark.a"], conf["spark.b"], submit("other").conf["spark.b"]]).toEqual(["1", "2", "1"]);
});

test("the application overrides a default with a field, a template, a property or its spark-defaults.conf", () => {
  const driver = {
    tolerations: [{ key: "gpu" }],
    serviceAccount: "own",
    template: { spec: { priorityClassName: "high" } },
  };
  const { pod } = submit("etl", { image: "own", driver, sparkConf: { "spark.kubernetes.node.selector.pool": "b" } });
  expect(pod.spec).toMatchObject({
    serviceAccountName: "own",
    priorityClassName: "high",
    nodeSelector: { pool: "b" },
    tolerations: [{ key: "spot" }, { key: "gpu" }],
  });
  expect(pod.metadata!.labels!["spark-version"]).toBeUndefined();
  const application: any = { metadata: { namespace: "etl" }, spec: bare };
  expect(withStackDefaults(application, settings, { "spark.a": "file" }).spec.sparkConf).toEqual({ "spark.b": "2" });
});

test.each([
  [
    { sparkConf: { "spark.master": "local" } },
    'applicationDefaults.all.sparkConf["spark.master"]: "local" is set by the operator',
  ],
  [{ sparkConf: { "spark.driver.memory": "2g" } }, "must be set by each application"],
  [{ batchScheduler: "vulcano" }, 'applicationDefaults.all.batchScheduler: "vulcano" is not among'],
])("the default %j is refused", (all, message) =>
  expect(() => settingsFor({ applicationDefaults: { all } })).toThrow(message),
);
