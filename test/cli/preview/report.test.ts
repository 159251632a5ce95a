import fc from "fast-check";
import { changesOf } from "../../../cli/preview/changes";
import { impactsOf } from "../../../cli/preview/impact";
import { buildReport, exitCodeOf } from "../../../cli/preview/report";
import { declareServer } from "../../../components/manifests/declared-server";
import { serverOf } from "../../operator/build/history/servers";
import { example } from "../../support/applications";
import { settingsFor } from "../../support/config";
import { holds } from "../../support/property";

interface Resource {
  kind: string;
  before?: object;
  /** Default: as before. */
  live?: object | null;
  after?: object;
  retainOnDelete?: boolean;
  diffReasons?: string[];
}

function result(resources: Resource[], stack = "prod") {
  const entries = resources.map(({ kind, before, live = before, after, retainOnDelete, diffReasons }, index) => {
    const state = (inputs: any) =>
      inputs && {
        urn: `urn::r${index}`,
        type: `a:b:${kind}`,
        custom: true,
        retainOnDelete,
        inputs: JSON.parse(JSON.stringify(inputs)),
      };
    const op = !after ? "delete" : live ? "update" : "create";
    return {
      stored: state(before),
      step: { op, urn: `urn::r${index}`, oldState: state(live) ?? undefined, newState: state(after), diffReasons },
    };
  });
  const changes = changesOf({
    stored: entries.flatMap(({ stored }) => stored ?? []),
    steps: entries.map(({ step }) => step),
    unchanged: 9,
  });
  return { stack, changes, impacts: changes.flatMap((change) => impactsOf(change, 12)), unchanged: 9 };
}

const job = (spec: object = {}) => ({
  metadata: { namespace: "etl", name: "pi" },
  spec: { ...example("pi").spec, ...spec },
});
const operator = (image: string, replicas = 1) => ({
  metadata: { name: "op" },
  spec: { replicas, template: { spec: { containers: [{ name: "operator", image }] } } },
});
const settings = (urlFormat: string) => ({ data: { "settings.json": JSON.stringify({ ui: { urlFormat } }) } });
const crd = (schema: object = {}) => ({
  metadata: { name: "sparkapplications.sparkoperator.k8s.io" },
  spec: { versions: [{ name: "v1", schema }] },
});

function server(config: object = {}, rest: object = {}) {
  const spec = serverOf({ sparkHistory: { config }, ...rest });
  return { name: "h", namespace: "etl", ...declareServer(spec, spec, { ...settingsFor(), hasSecrets: false }) };
}

const at = (host: string) => server({}, { clusterConfig: { ingress: { host } } });

test.each<[Resource, number, string[]]>([
  [{ kind: "SparkApplication", before: job(), after: job({ arguments: ["9"] }) }, 2, ["Reruns the job `etl/pi`"]],
  [{ kind: "SparkApplication", before: job(), after: job({ sparkUIOptions: { servicePort: 80 } }) }, 2, []],
  [{ kind: "SparkApplication", before: job(), live: job({ image: "edited" }), after: job() }, 2, ["Reruns"]],
  [{ kind: "SparkApplication", before: job(), live: null, after: job() }, 2, ["Runs the job `etl/pi` again"]],
  [{ kind: "SparkApplication", before: job() }, 3, ["Deletes the job"]],
  [{ kind: "Deployment", before: operator("a"), after: operator("b") }, 2, ["Restarts the operator"]],
  [{ kind: "Deployment", before: operator("a"), after: operator("a", 2) }, 2, []],
  [
    { kind: "ConfigMap", before: settings("a/{{$appName}}"), after: settings("b/{{$appName}}") },
    2,
    ["to `b/{{$appName}}`"],
  ],
  [{ kind: "CustomResourceDefinition", before: crd() }, 3, ["and its 12 applications"]],
  [{ kind: "CustomResourceDefinition", before: crd(), retainOnDelete: true }, 2, []],
  [{ kind: "SparkHistoryServer", before: at("a"), after: at("b") }, 2, ["from `http://a` to `http://b`"]],
  [
    { kind: "SparkHistoryServer", before: server(), after: server({ history: { fsCleaner: {} } }) },
    3,
    ["Deletes event logs", "Restarts the history server"],
  ],
  [
    { kind: "SparkHistoryServer", before: server({ history: { fsCleaner: {} } }), after: server() },
    2,
    ["Restarts the history server"],
  ],
  [{ kind: "SparkHistoryServer", before: server() }, 2, ["Removes the history server"]],
  [
    { kind: "SparkHistoryServer", before: server({ eventLog: { keepClaim: false } }) },
    3,
    ["Deletes the event logs of `etl/h`", "Removes"],
  ],
])("%#: a change of a $kind says what it means", (resource, exitCode, meanings) => {
  const stack = result([resource]);
  expect(stack.impacts.map(({ text }) => text)).toEqual(meanings.map((text) => expect.stringContaining(text)));
  expect(exitCodeOf([stack])).toBe(exitCode);
});

test("drift stands apart from the proposed change", () => {
  const [, proposed, drift] = buildReport([
    result([{ kind: "Deployment", before: operator("a"), live: operator("a", 5), after: operator("b") }]),
  ]).split("```diff");
  expect(proposed).toContain('spec.template.spec.containers[operator].image: "a" → "b"');
  expect(proposed).not.toContain("replicas");
  expect(drift).toContain("spec.replicas: 1 → 5");
  expect(drift).not.toContain("image");
});

test("a CRD's schema and the bundle fold to a line each, and a secret shows only that it changes", () => {
  const schema = (type: string) =>
    Object.fromEntries(Array.from({ length: 50 }, (_, index) => [`field${index}`, type]));
  const bundle = (hash: string) => ({
    metadata: { namespace: "ns", name: `spark-operator-bundle-${hash}` },
    data: "[secret]",
  });
  const encrypted = {
    "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270",
    ciphertext: "c1phertext",
  };
  const report = buildReport([
    result([
      { kind: "CustomResourceDefinition", before: crd(schema("a")), after: crd(schema("b")) },
      { kind: "Secret", before: bundle("old") },
      { kind: "Secret", after: bundle("new") },
      {
        kind: "Secret",
        before: { data: encrypted },
        live: { data: "[secret]" },
        after: { data: "[secret]" },
        diffReasons: ["data"],
      },
    ]),
  ]);
  expect(report.split("```")[1].split("\n").slice(1, -1)).toEqual([
    "! CustomResourceDefinition sparkapplications.sparkoperator.k8s.io",
    "!   its schema, in 50 places",
    "+ Secret ns/spark-operator-bundle-new (the operator's code)",
    "! Secret r3",
    "!   data: a secret value, changed here or in the cluster",
  ]);
});

test("no text of a user's gets out of its code block", () =>
  holds(
    fc.property(
      fc.array(fc.constantFrom("`", "```", "\n", "\r", "@team", "<img>", "# ")).map((parts) => parts.join("")),
      (text) => {
        const report = buildReport([
          result([{ kind: "Role", before: {}, after: { [`key${text}`]: text } }]),
          { stack: "other", failure: `failed ${text}` },
        ]);
        const outside = report.replace(/^(`{3,})\w+\n[^]*?\n\1$/gm, "");
        expect(outside).not.toMatch(/@team|<img>|```/);
      },
    ),
  ));

test("any number of changes fits a comment, with the destructive ones first", () => {
  const many = Array.from({ length: 400 }, (_, index) => ({
    kind: "SparkApplication",
    before: job(),
    live: job({ image: "x".repeat(500) }),
    after: index < 399 ? job({ arguments: ["y".repeat(500)] }) : undefined,
  }));
  const stack = result(many);
  const report = buildReport(Array.from({ length: 20 }, () => ({ ...stack, stack: "s".repeat(100) })));
  expect(report.length).toBeLessThan(65_000);
  expect(report.match(/\*\*Destructive:\*\* Deletes the job/g)).toHaveLength(20);
  expect(report).toContain("more lines");
});

test("a failure is reported as one, and outweighs any other result", () => {
  const results = [
    result([{ kind: "SparkApplication", before: job() }]),
    { stack: "broken", failure: "no route to host" },
  ];
  expect(buildReport(results)).toMatch(/`broken` \| \*\*Preview failed\*\*[^]*no route to host/);
  expect([exitCodeOf(results), exitCodeOf([result([])])]).toEqual([1, 0]);
});

test("a setting that changes along with the operator's version is still shown", () => {
  const report = buildReport([
    result([
      { kind: "ConfigMap", after: { metadata: { name: "settings-2" }, ...settings("b/{{$appName}}") } },
      { kind: "ConfigMap", before: { metadata: { name: "settings-1" }, ...settings("a/{{$appName}}") } },
    ]),
  ]);
  expect(report).toContain("Changes the URL of each job's UI");
  expect(report).toContain("! ConfigMap settings-2 (replaced)");
  expect(report).toContain('urlFormat: "a/{{$appName}}" → "b/{{$appName}}"');
});
