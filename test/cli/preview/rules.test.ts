import { run } from "../../../cli/preview/command";
import { healthOf } from "../../../cli/preview/health";
import { buildReport, exitCodeOf } from "../../../cli/preview/report";
import { KEY_RULES } from "../../../cli/preview/rules/keys";
import { example } from "../../support/applications";
import { BATCHES, configKeys, ruleKeyFor } from "../../support/config-changes";
import { install, previewOf, reconfigured, result, textsOf } from "./previews";

describe("the stack's keys", () => {
  test("each has a rule, or is marked as having no effect", () =>
    expect(configKeys().filter((key) => !ruleKeyFor(key))).toEqual([]));

  test("a new key beside those that have rules has none", () =>
    expect(["other", "runRecords.other", "teams.<name>.other", "operator.other"].filter(ruleKeyFor)).toEqual([]));

  test("each rule is for a key that exists", () =>
    expect(new Set(configKeys().map(ruleKeyFor))).toEqual(new Set(Object.keys(KEY_RULES))));

  test("each rule has a sample change, which a cluster test previews", () => {
    const sampled = Object.values(BATCHES)
      .flat()
      .map(([key]) => ruleKeyFor(key.replace(/\.(one|\$team)(?=\.|$)/, ".<name>")));
    expect(Object.keys(KEY_RULES).filter((key) => !sampled.includes(key))).toEqual([]);
  });
});

describe("run records", () => {
  const lowered = [reconfigured({}, { runRecords: { maxPerNamespace: 1 } })];
  const joining = [reconfigured({ jobNamespaces: ["etl"] }, { jobNamespaces: ["etl", "ads"] })];
  const counted = (deleted: number, stripped = 0) => ({
    groupPrefix: undefined,
    namespace: "etl",
    total: 12,
    deleted,
    stripped,
  });
  const forbidden = { groupPrefix: undefined, namespace: "ads", failure: "forbidden" };

  test.each([
    [lowered, [counted(9)], 3, "Deletes 9 of 12 run records, in `etl`"],
    [lowered, [counted(0)], 2, "Keeps up to 1 run record in each namespace, for 7 days"],
    [lowered, [counted(0), forbidden], 3, "The records in `ads` could not be counted: `forbidden`"],
    [joining, [counted(0, 2)], 3, "Deletes the logs in 2 of 12 run records"],
    [joining, [forbidden], 2, "a smaller share of `runRecords.maxTotalSize`"],
    [[reconfigured({}, { runRecords: false })], [counted(0)], 2, "stays, and is no longer pruned: 12 records"],
  ])("%#: the count decides whether a change is destructive", (resources, records, exitCode, text) => {
    const stack = result(resources, { records });
    expect(buildReport([stack])).toContain(text);
    expect(exitCodeOf([stack])).toBe(exitCode);
  });

  test("are not said to stay if their CRD is deleted", () => {
    const crd = {
      kind: "CustomResourceDefinition",
      before: { metadata: { name: "sparkruns.pulumi-spark-operator.dev" } },
    };
    expect(textsOf([reconfigured({}, { runRecords: false }), crd]).join()).not.toContain("stays");
  });
});

test("a new default names the stack's jobs and schedules that get it, and no others", () => {
  const { image, ...spec } = example("pi").spec;
  const entry = (kind: string, name: string, given: unknown) => {
    const inputs = { metadata: { namespace: "default", name }, spec: given };
    return { kind: `kubernetes:sparkoperator.k8s.io/v1beta2:${kind}`, before: inputs, after: inputs };
  };
  const withImage = (name: string) => ({ applicationDefaults: { all: { image: name } } });
  const texts = textsOf([
    reconfigured(withImage("spark:4.1.2"), withImage("spark:3.5.7")),
    entry("SparkApplication", "plain", spec),
    entry("SparkApplication", "own", { ...spec, image: "mine" }),
    entry("SparkApplication", "hidden", "[secret]"),
    entry("ScheduledSparkApplication", "daily", { schedule: "@daily", template: spec }),
  ]);
  expect(texts.filter((text) => text.includes("defaults"))).toEqual([
    "The stack's schedules that change with the defaults, from their next run: `default/daily`.",
    "The stack's jobs that change with the defaults, if they run again: `default/plain`.",
    "These may change with the defaults too, but their specs are secret: `default/hidden`.",
  ]);
});

test("after a failed upgrade, the settings are compared with those of the operator that still runs", () => {
  const next = install({ fastStart: false });
  const texts = textsOf([
    { kind: "ConfigMap", before: install({ fastStart: true }) },
    { kind: "ConfigMap", before: next, after: next },
  ]);
  expect(texts).toEqual([expect.stringContaining("Turns fast start off")]);
});

test("a fault of the live install shows in the table and with its remedy, and leaves the exit code alone", () => {
  const stack = { ...result([]), faults: ["The portal is down. Remedy: run up."] };
  expect(buildReport([stack])).toMatch(/\| No changes, but \*\*unhealthy now\*\* \|[^]*- The portal is down. Remedy/);
  expect(exitCodeOf([stack])).toBe(0);
});

test("an install that cannot be reached is not taken for healthy", async () =>
  expect(await healthOf(previewOf([reconfigured({}, {})]), () => Promise.reject(new Error("no kubeconfig")))).toEqual({
    faults: [],
    warnings: [expect.stringContaining("could not be checked (no kubeconfig)")],
  }));

test.each([
  [{ pods: "1" }, true],
  [{ "requests.memory": "1Gi" }, true],
  [{ pods: "10", "requests.memory": "100Gi" }, false],
])("with the quota %j, the report says that the stack's schedule cannot run: %s", (hard, isWarned) => {
  const schedule = {
    metadata: { namespace: "etl", name: "nightly" },
    spec: { schedule: "@daily", template: example("pi").spec },
  };
  const texts = textsOf([
    { kind: "Namespace", before: { name: "etl" }, after: { name: "etl", quota: { resourceQuota: { hard } } } },
    { kind: "kubernetes:sparkoperator.k8s.io/v1beta2:ScheduledSparkApplication", before: schedule, after: schedule },
  ]);
  expect(texts.some((text) => text.includes("`etl/nightly` would not fit"))).toBe(isWarned);
});

test("a change that every webhook of a configuration repeats is shown once", () => {
  const serving = (...values: string[]) => ({
    webhooks: ["a", "b"].map((name) => ({ name, namespaceSelector: { values } })),
  });
  const resource = { kind: "ValidatingWebhookConfiguration", before: serving("etl"), after: serving("etl", "ads") };
  expect(buildReport([result([resource])]).match(/^! +webhooks.*/gm)).toEqual([
    '!   webhooks[2 of them].namespaceSelector.values: ["etl"] → ["etl","ads"]',
  ]);
});

test.each([
  ["--config-file=missing.yaml", '--config-file: "missing.yaml" does not exist'],
  ["--out=missing/report.md", "is in a folder that does not exist"],
])("%s is refused before any preview", (flag, message) => expect(run(["--stack=none", flag])).rejects.toThrow(message));
