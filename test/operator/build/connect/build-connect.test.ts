import { describeProblem } from "../../../../operator/api/problem";
import { checkConnect } from "../../../../operator/build/connect/build-connect";
import { example } from "../../../support/applications";
import { settingsFor } from "../../../support/config";

const check = (spec: object, name = "shared") =>
  checkConnect({ name, namespace: "jobs", uid: "1" }, { ...example("connect").spec, ...spec }, settingsFor());

test("the user's Service and port carry through to the URL", () => {
  const service = {
    metadata: { name: "sql" },
    spec: { type: "NodePort", ports: [{ name: "grpc", port: 80, targetPort: 16_000 }] },
  };
  const built = check({ server: { service }, sparkConf: { "spark.connect.grpc.binding.port": 16_000 } });
  expect([built.url, built.service.spec!.type]).toEqual(["sc://sql.jobs.svc:80", "NodePort"]);
});

test.each([
  [{ server: { memory: "0m" } }, "shared", 'spec.server.memory: "0m" is less than a mebibyte'],
  [{ image: undefined }, "shared", "spec.image is required"],
  [{ executor: { instances: 0 } }, "shared", "leaves nothing to run queries"],
  [{}, "a".repeat(57), "use at most 56 characters"],
])("%j is refused with the SparkConnect's own field paths", (spec, name, message) =>
  expect(() => check(spec, name)).toThrow(message),
);

test("a warning names the server's fields, and leaves the user's own text alone", () => {
  const sparkConf = { "spark.driver.memory": "2g" };
  const { warnings } = check({ sparkConf, server: { memory: "1g" } });
  expect(warnings.map(describeProblem)).toEqual([
    'spec.sparkConf["spark.driver.memory"]: "2g" is overridden by spec.server.memory',
  ]);
  expect(() => check({ server: { memory: "spec.driver" } })).toThrow('spec.server.memory: "spec.driver" is not');
  expect(() => check({ sparkConf: { "spark.driver.port": "spec.driver" } })).toThrow(': "spec.driver" is not');
});
