// Compares native submission with the spark-submit of each minor version that is in no image.
import { restoreDroppedFields } from "../../../operator/core/pods/dropped-fields";
import { fieldsNeedingWebhook } from "../../../operator/core/pods/webhook-fields";
import { application } from "../../operator/core/submission/support";
import { chosenCases, templateWithNewFields } from "../../oracle/cases";
import { comparablePod } from "../../oracle/comparable";
import { useOracle } from "../../oracle/compare";

const { compare, submitBoth } = useOracle();

describe.each(["3.1", "3.2", "3.3", "3.4", "4.0", "4.2", "4.3"])("spark-submit %s", (minor) => {
  test.each(chosenCases(minor))("$name", ({ name, spec }) => compare(minor, name, spec));
});

// spark-submit passes the driver's template through the same code as the driver does the executors'.
test.each([
  ["3.1", true],
  ["3.2", true],
  ["3.3", false],
])("whether Spark %s drops a template's newer fields: %s", async (sparkVersion, drops) => {
  const template = templateWithNewFields("driver");
  const { ours, theirs } = await submitBoth(sparkVersion, "newer-fields", { driver: { template } });
  const specOf = (pod, spec = pod.spec) => comparablePod({ ...pod, spec }).spec;

  expect(theirs.pod.spec.initContainers[0].restartPolicy).toBe(drops ? undefined : "Always");
  expect(specOf(theirs.pod, restoreDroppedFields(theirs.pod.spec, template.spec))).toEqual(specOf(ours.pod));
  expect(fieldsNeedingWebhook(application({ sparkVersion, executor: { template } }).spec)).toHaveLength(drops ? 1 : 0);
});
