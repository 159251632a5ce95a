import { fieldsNeedingWebhook } from "../../../../../operator/build/submission/pods/webhook-fields";
import { application } from "../support";

const lifecycle = { postStart: { sleep: { seconds: 1 } } };
const ports = [{ name: "debug", containerPort: 5005 }];
const variable = (name, value) => ({ env: [{ name, value }] });

test.each([
  [{ driver: { memoryLimit: "4g" }, executor: { ports, lifecycle, terminationGracePeriodSeconds: 5 } }, []],
  [{ executor: { memoryLimit: "4g" } }, ["spec.executor.memoryLimit"]],
  [{ executor: { lifecycle }, sparkConf: { "spark.decommission.enabled": "true" } }, ["spec.executor.lifecycle"]],
  [{ executor: variable("SPARK_USER", "etl") }, ["spec.executor.env"]],
  [{ executor: variable("LOG", "/logs/$(SPARK_EXECUTOR_ID)") }, ["spec.executor.env"]],
  [{ executor: { ...variable("URL", "$(HOST)"), envVars: { HOST: "a" } } }, ["spec.executor.env"]],
  [{ executor: variable("LOG", "$(HOME)/$$(SPARK_EXECUTOR_ID)") }, []],
  [{ sparkVersion: "2.4.8" }, []],
  [
    { sparkVersion: "2.4.8", executor: { ports }, hadoopConfigMap: "a" },
    ["spec.executor.ports", "spec.hadoopConfigMap"],
  ],
])("%j needs the webhook for %j", (spec, fields) => {
  expect(fieldsNeedingWebhook(application(spec).spec)).toEqual(fields);
});
