import { describeProblem } from "../../../../operator/api/problem";
import { checkApplication } from "../../../../operator/core/application/check";
import { checkSchedule } from "../../../../operator/core/schedule/check";
import { tinySpec } from "../../../support/applications";
import { settingsFor } from "../../../support/config";

const metadata = { name: "sales", namespace: "etl", uid: "1" };

function claim(role: string, claimName: string, options: object = { storageClass: "standard", sizeLimit: "1Gi" }) {
  const prefix = `spark.kubernetes.${role}.volumes.persistentVolumeClaim.data`;
  const entries = Object.entries({ claimName, ...options }).map(([key, value]) => [`${prefix}.options.${key}`, value]);
  return { sparkConf: { ...Object.fromEntries(entries), [`${prefix}.mount.path`]: "/data" } };
}

const TWO = { executor: { instances: 2 } };
const EXECUTORS = /claimName"\] names a claim that each executor creates.*use OnDemand/;
const RUNS = /^spec\.template\..* each run of the schedule/;

test.each([
  ["one claim for two executors", { ...claim("executor", "data"), ...TWO }, EXECUTORS, EXECUTORS],
  [
    "one claim for dynamic executors",
    { ...claim("executor", "data"), dynamicAllocation: { enabled: true } },
    EXECUTORS,
    EXECUTORS,
  ],
  ["one claim for one executor", claim("executor", "data"), undefined, RUNS],
  ["a claim for each executor ID", { ...claim("executor", "data-SPARK_EXECUTOR_ID"), ...TWO }, undefined, RUNS],
  ["a driver's claim", claim("driver", "data"), undefined, RUNS],
  [
    "driver.podName",
    { driver: { podName: "main" } },
    undefined,
    /^spec.template.driver.podName is the same for each run/,
  ],
  ["the driver's name as a property", { sparkConf: { "spark.kubernetes.driver.pod.name": "main" } }, undefined, RUNS],
  ["the executors' prefix", { sparkConf: { "spark.kubernetes.executor.podNamePrefix": "main" } }, undefined, RUNS],
  ["claims on demand", { ...claim("executor", "OnDemand"), ...TWO }, undefined, undefined],
  ["an existing claim", { ...claim("executor", "data", {}), ...TWO }, undefined, undefined],
])("the warnings about %s, in an application and in a schedule", (_, fields, ...expected) => {
  const template = tinySpec("true", fields);
  const checked = [
    checkApplication(metadata, template, settingsFor()),
    checkSchedule(metadata, { schedule: "@daily", template }, settingsFor()),
  ];
  expect(checked.map(({ warnings }) => warnings.map(describeProblem).filter((text) => / each /.test(text)))).toEqual(
    expected.map((pattern) => (pattern ? [expect.stringMatching(pattern)] : [])),
  );
});
