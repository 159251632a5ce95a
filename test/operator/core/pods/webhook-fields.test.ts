import { fieldsNeedingWebhook } from "../../../../operator/core/pods/webhook-fields";
import { application } from "../submission/support";

const lifecycle = { postStart: { sleep: { seconds: 1 } } };
const ports = [{ name: "debug", containerPort: 5005 }];
const sidecar = { name: "proxy", image: "proxy", restartPolicy: "Always" };
const seccomp = { seccompProfile: { type: "RuntimeDefault" } };
const volumes = [{ name: "scratch", ephemeral: { volumeClaimTemplate: { spec: {} } } }];
const volumeMounts = [{ name: "scratch", mountPath: "/scratch" }];
const variable = (name, value) => ({ env: [{ name, value }] });

test.each([
  [{ driver: { memoryLimit: "4g" }, executor: { ports, lifecycle, terminationGracePeriodSeconds: 5 } }, []],
  [{ executor: { memoryLimit: "4g" } }, ["spec.executor.memoryLimit"]],
  [{ executor: { lifecycle }, sparkConf: { "spark.decommission.enabled": "true" } }, ["spec.executor.lifecycle"]],
  [{ executor: variable("SPARK_USER", "etl") }, ["spec.executor.env"]],
  [{ executor: variable("LOG", "/logs/$(SPARK_EXECUTOR_ID)") }, ["spec.executor.env"]],
  [{ executor: { ...variable("URL", "$(HOST)"), envVars: { HOST: "a" } } }, ["spec.executor.env"]],
  [{ executor: variable("LOG", "$(HOME)/$$(SPARK_EXECUTOR_ID)") }, []],
  [{ sparkVersion: "3.1.3", executor: { ports, initContainers: [{ name: "a", image: "a" }] } }, []],
  [{ sparkVersion: "3.2.4", executor: { initContainers: [sidecar] } }, ["spec.executor.initContainers"]],
  [{ sparkVersion: "3.3.0", executor: { initContainers: [sidecar] } }, []],
  [{ sparkVersion: "3.1.3", executor: { podSecurityContext: seccomp } }, ["spec.executor.podSecurityContext"]],
  [{ sparkVersion: "3.2.4", executor: { podSecurityContext: seccomp } }, []],
  [{ sparkVersion: "3.2.4", executor: { lifecycle } }, ["spec.executor.lifecycle"]],
  [{ sparkVersion: "3.1.3", volumes, executor: { volumeMounts } }, ["spec.volumes"]],
  [{ sparkVersion: "3.1.3", volumes, driver: { volumeMounts } }, []],
  [{ sparkVersion: "2.4.8" }, []],
  [
    { sparkVersion: "2.4.8", executor: { ports }, hadoopConfigMap: "a" },
    ["spec.executor.ports", "spec.hadoopConfigMap"],
  ],
])("%j needs the webhook for %j", (spec, fields) => {
  expect(fieldsNeedingWebhook(application(spec).spec)).toEqual(fields);
});
