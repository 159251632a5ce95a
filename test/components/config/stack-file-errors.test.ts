import { parseStackConfig } from "../../../components/config/parse-stack-config";
import { asRunError } from "../../../components/config/run-error";
import { InvalidInput } from "../../../operator/api/invalid-input";
import { example } from "../../support/applications";

const cluster = JSON.stringify({ context: "sandbox" });

/** Parses a job whose stack file says `typed`, and for which Pulumi passes `received`. */
function parseJob(typed: string, received: object) {
  const applications = JSON.stringify({ a: { spec: { ...example("pi").spec, ...received } } });
  const stackFile = `config:\n  spark-operator:applications:\n    a:\n      spec: ${typed}`;
  return parseStackConfig({ values: { cluster, applications }, secretKeys: [], stackFile });
}

// The second column is what the Pulumi CLI passes to a program.
test.each([
  ["2026-01-05", "2026-01-05 00:00:00 +0000 UTC"],
  ["2026-01-05T10:00:00Z", "2026-01-05 10:00:00 +0000 UTC"],
  ["010", 8],
  ["0755", 493],
  ["08", 8],
  ["0x1F", 31],
  ["1_000", 1000],
  ["1e3", 1000],
  ["1.0", 1],
])("the unquoted argument %s is refused, and passes in quotes", (typed, received) => {
  expect(() => parseJob(`{arguments: [${typed}]}`, { arguments: [received] })).toThrow(
    /^applications\.a\.spec\.arguments\[0\]: .* in quotes$/,
  );
  expect(parseJob(`{arguments: ["${typed}"]}`, { arguments: [typed] }).applications.a!.spec.arguments).toEqual([typed]);
});

test.each([
  ["{arguments: [100, yes, 12:30]}", { arguments: [100, "yes", "12:30"] }],
  ['{arguments: ["2026-01-05 00:00:00 +0000 UTC"]}', { arguments: ["2026-01-05 00:00:00 +0000 UTC"] }],
  ["{sparkConf: {spark.memory.fraction: 0.60}}", { sparkConf: { "spark.memory.fraction": 0.6 } }],
  [
    "{volumes: [{name: a, secret: {secretName: a, defaultMode: 0644}}]}",
    { volumes: [{ name: "a", secret: { secretName: "a", defaultMode: 420 } }] },
  ],
  ["{arguments: [010]}", { arguments: ["from another file"] }],
])("%s is accepted", (typed, received) => expect(() => parseJob(typed, received)).not.toThrow());

test("the file of defaults is checked too", () => {
  const defaults = "applicationDefaults: {all: {hadoopConf: {fs.permissions.umask-mode: 022}}}";
  expect(() => parseStackConfig({ values: { cluster }, secretKeys: [], defaults })).toThrow('"022" is unquoted');
});

test("Pulumi gets several problems one to a line, and a single one without a heading", () => {
  const problems = [
    { path: "a", message: "is wrong" },
    { path: "b", message: "is wrong" },
  ];
  const printed = (count: number) =>
    (asRunError("config", new InvalidInput(problems.slice(0, count))) as Error).message;
  expect(printed(2)).toBe("config: 2 problems:\n  - a is wrong\n  - b is wrong");
  expect(printed(1)).toBe("config: a is wrong");
  expect(new InvalidInput(problems).message).toBe("a is wrong; b is wrong");
});
