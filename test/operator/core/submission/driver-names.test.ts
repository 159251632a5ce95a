import fc from "fast-check";
import {
  driverPodName,
  driverServiceName,
  sparkApplicationId,
} from "../../../../operator/core/submission/driver-names";
import { APP_ID, application, problems, SUBMISSION_ID, submit } from "./support";

const anyName = fc
  .tuple(fc.stringMatching(/^[a-z0-9]+([-.][a-z0-9]+)*$/), fc.integer({ min: 1, max: 253 }))
  .map(([stem, length]) => `${stem.repeat(length).slice(0, length - 1)}z`);

test("names are valid for any application, and the Service's is new for each submission", async () => {
  await fc.assert(
    fc.property(anyName, fc.uniqueArray(fc.uuid(), { minLength: 2, maxLength: 2 }), (name, [one, other]) => {
      expect(driverServiceName(name, one)).toMatch(/^[a-z][-a-z0-9]{0,61}[a-z0-9]$/);
      expect(driverServiceName(name, one)).not.toBe(driverServiceName(name, other));
      expect(driverPodName(application({}, { name })).length).toBeLessThanOrEqual(253);
    }),
    { seed: 1 },
  );
});

test("a submission uses the names that can be derived without building it", () => {
  const { pod, service, conf, sparkApplicationId: id } = submit();
  expect([id, sparkApplicationId(SUBMISSION_ID), conf["spark.app.id"]]).toEqual([APP_ID, APP_ID, APP_ID]);
  expect(pod.metadata.name).toBe("pi-driver");
  expect(service.metadata.name).toBe(driverServiceName("pi", SUBMISSION_ID));
  expect(conf["spark.driver.host"]).toBe(`${service.metadata.name}.jobs.svc`);
});

test.each([
  [{ driver: { podName: "typed" } }, "typed"],
  [{}, "from-conf"],
])("the pod's name comes from %j before sparkConf", (spec, name) => {
  const { pod, conf } = submit({ ...spec, sparkConf: { "spark.kubernetes.driver.pod.name": "from-conf" } });
  expect([pod.metadata.name, conf["spark.kubernetes.driver.pod.name"]]).toEqual([name, name]);
});

test("a name that fits a label runs, and a longer one is refused with the limit", () => {
  const spec = { monitoring: { exposeDriverMetrics: true, prometheus: { jmxExporterJar: "/jmx.jar" } } };
  const { pod } = submit(spec, { metadata: { name: "a".repeat(63) } });
  for (const { name } of pod.spec.volumes) expect(name.length).toBeLessThanOrEqual(63);
  expect(problems({}, { metadata: { name: "a".repeat(64) } })).toEqual([expect.stringContaining("at most 63")]);
});
