import { InvalidInput, parseInput } from "../../../../operator/api/invalid-input";
import { describeProblem } from "../../../../operator/api/problem";
import { withDefaults } from "../../../../operator/api/spark-application/defaults";
import { applicationSpecSchema } from "../../../../operator/api/spark-application/spec";
import { buildSubmission } from "../../../../operator/core/submission/build-submission";
import { parseProperties } from "../../../../operator/api/java-properties";

export const SUBMISSION_ID = "0b6f1c52-7d1e-4a39-9c44-5e2f8a7b6d10";
export const APP_ID = "spark-0b6f1c527d1e4a399c445e2f8a7b6d10";

/** A job with a warehouse gets no read-only volume in its place. */
export const WAREHOUSE = { "spark.sql.warehouse.dir": "s3a://lake/tables" };

/** Deep-freezes a value, so that a test fails if the code modifies its input. */
export function frozen(value) {
  if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}

/** A Python application, with `spec` overriding its fields. */
export function application(spec = {}, metadata = {}) {
  const fields = {
    type: "Python",
    image: "spark:test",
    mainApplicationFile: "local:///app/main.py",
    driver: {},
    executor: {},
    ...spec,
  };
  return frozen({
    metadata: { name: "pi", namespace: "jobs", uid: "c2a7e0de-0000-4000-8000-000000000001", ...metadata },
    spec: withDefaults(parseInput(applicationSpecSchema, JSON.parse(JSON.stringify(fields)), { root: "spec" })),
  });
}

export function request(app, rest = {}) {
  const submitTime = new Date(1_700_000_000_000);
  return { application: app, submissionId: SUBMISSION_ID, submitTime, masterUrl: "https://10.0.0.1:443", ...rest };
}

/** A submission, with its files read back and the parts that tests look at most. */
export function submit(spec = {}, { metadata = {}, ...rest } = {}) {
  const submission: any = buildSubmission(request(application(spec, metadata), rest));
  const { data } = submission.configMaps[0];
  const template = JSON.parse(data["podspec-configmap-key"]);
  const driver = submission.pod.spec.containers.find(({ name }) => name === "spark-kubernetes-driver");
  return {
    ...submission,
    warnings: submission.warnings.map(describeProblem),
    conf: Object.fromEntries(parseProperties(data["spark.properties"])),
    template,
    driver,
    executor: template.spec.containers.find(({ name }) => name === "spark-kubernetes-executor"),
    env: Object.fromEntries(driver.env.map(({ name, value, valueFrom }) => [name, value ?? valueFrom])),
  };
}

/** The problems for which a spec is refused. */
export function problems(spec, options?) {
  try {
    submit(spec, options);
    return [];
  } catch (error) {
    if (error instanceof InvalidInput) return error.problems.map(describeProblem);
    throw error;
  }
}
