import { customisePod } from "../../../../operator/core/pods/customise-pod";
import { application, submit } from "../submission/support";

const spec = { codeConfigMap: "code", mainApplicationFile: "local:///opt/spark/code/my%20jobs/main.py" };
const PATH = "/opt/spark/code/my jobs:/opt/spark/code";
const pythonPaths = ({ env }: any) => env.filter(({ name }) => name === "PYTHONPATH").map(({ value }) => value);

test("both roles unpack the code in a container that a quota and a policy treat like Spark's", () => {
  const role = { coreLimit: "2", securityContext: { runAsNonRoot: true } };
  const { pod, template, executors, driver, executor } = submit({
    ...spec,
    driver: role,
    executor: { ...role, image: "other" },
  });
  const common = { securityContext: role.securityContext, imagePullPolicy: "IfNotPresent" };
  expect(pod.spec.initContainers).toMatchObject([{ ...common, image: "spark:test", resources: driver.resources }]);
  expect(template.spec.initContainers).toMatchObject([{ ...common, image: "other", resources: executors.resources }]);
  expect([driver, executor].map(pythonPaths)).toEqual([[PATH], [PATH]]);
});

test("the job's own PYTHONPATH follows the code, however it is set, and the webhook changes nothing", () => {
  const own = {
    ...spec,
    driver: { env: [{ name: "PYTHONPATH", value: "/a" }] },
    executor: { envVars: { PYTHONPATH: "/b" } },
  };
  const { pod, driver, conf } = submit(own);
  expect(pythonPaths(driver)).toEqual(["/a", `${PATH}:$(PYTHONPATH)`]);
  expect(conf["spark.executorEnv.PYTHONPATH"]).toBe(`${PATH}:/b`);
  expect(pythonPaths(customisePod(pod, application(own), "driver").spec!.containers[0])).toEqual(pythonPaths(driver));
});
