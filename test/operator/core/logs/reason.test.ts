// Which part of a log leads the message. test/support/failures/record.sh makes the logs.
import fc from "fast-check";
import { readFileSync } from "node:fs";
import { explainFailure, redactedTail, type FailedDriver } from "../../../../operator/core/logs/explain";
import { CUT, cutLine } from "../../../../operator/core/logs/lines";
import { redactValues } from "../../../../operator/core/logs/redact";
import { holds } from "../../../support/property";

const FAILURES = "test/support/failures";
const NO_STATUS =
  /mirror.example:\d+ does not have it \(HTTP 404\), wants a login \(401, 403\) or limits requests \(429\)/;

describe.each(["3.5", "4.1"])("in a real log of Spark %s", (version) => {
  const logOf = (name: string) => readFileSync(`${FAILURES}/logs/${version}-${name}.log`, "utf8");
  const explain = (name: string, driver?: FailedDriver) => explainFailure(logOf(name), [], driver);

  test.each<[string, number, RegExp | undefined]>([
    ["jvm_agent", 1, /^the JVM did not start: Error opening zip file.*absent.jar: agent library failed[^\n]+$/],
    ["jvm_option", 1, /^the JVM did not start: The Java thread stack size specified is too small[^\n]+$/],
    ["no_class", 101, /^Error: Failed to load class Absent.$/],
    ["exit_text", 1, /^no input for this day$/],
    ["exit_text", 137, undefined],
    ["caught_text", 1, /^no input for this day$/],
    ["caught_code", 1, undefined],
    ["caught_last", 2, /^the program exited after it logged ValueError: invalid literal.*caught_last.py", line 7\)$/],
    ["missing_module", 1, /^ModuleNotFoundError: No module named 'sales_tools' \(.*; .* spec.deps.requirements$/],
    ["no_pandas", 1, /^\S*ImportError: .*Pandas .* must be installed.*; .* spec.deps.requirements$/],
  ])("the reason for %s with code %d is found", (name, exitCode, message) => {
    const explanation = explain(name, { exitCode, isPython: true });
    expect([explanation.cause, explanation.message]).toEqual(["Program", message && expect.stringMatching(message)]);
  });

  test("the text of an exit is redacted, or else withheld", () =>
    expect([["input"], undefined].map((secrets) => explainFailure(logOf("exit_text"), secrets).message)).toEqual([
      "no [secret] for this day",
      undefined,
    ]));

  test.each<[string, FailedDriver, string]>([
    ["hungry_worker", {}, "spec.executor.memoryOverhead"],
    ["hungry_worker", { isInDriver: true }, "spec.driver.memoryOverhead"],
    ["hungry_worker", { hasWorkerLimit: true }, "spark.executor.pyspark.memory"],
    ["killed_worker", {}, "spec.executor.memoryOverhead"],
    ["killed_worker", { isInDriver: true }, "spec.driver.memoryOverhead"],
  ])("%s with %j ran out of memory, and the message begins with %s", (name, driver, setting) =>
    expect(explain(name, driver)).toEqual({
      cause: "OutOfMemory",
      message: expect.stringMatching(`^raise ${setting}, as .*${name}.py`),
    }),
  );

  test.each([
    ["401", NO_STATUS],
    ["404", NO_STATUS],
    ["429", NO_STATUS],
    ["429-jar", NO_STATUS],
    ["503", /mirror.example:\d+ answered with an HTTP error: Service Unavailable$/],
    ["unknown_host", /absent.example is an unknown host$/],
    ["refused", /mirror.example:\d+ cannot be reached: Connection refused/],
    ["certificate", /mirror.example:\d+ has a certificate that the JVM does not trust$/],
  ])("packages that meet %s fail with Ivy's reason", (name, reason) => {
    expect(explain(`packages_${name}`)).toMatchObject({
      cause: "Dependencies",
      message: expect.stringMatching(`^com.example:sales:1.0 could not be fetched: ${reason.source}`),
    });
    expect(explainFailure(logOf(`packages_${name}`), undefined).cause).toBe("Dependencies");
  });

  test("a repository's password is not shown", () => {
    const log = logOf("packages_refused").replaceAll("http://", "http://me:hunter/22@");
    expect(explainFailure(log, []).message).toBe(explain("packages_refused").message);
  });

  describe.each([
    ["unknown_column", "UNRESOLVED_COLUMN", 7],
    ["syntax", "PARSE_SYNTAX_ERROR", 7],
    ["division", "DIVIDE_BY_ZERO", 4],
  ])("an error in %s.sql", (name, error, line) => {
    const text = readFileSync(`${FAILURES}/programs/${name}.sql`, "utf8");
    const log = logOf(`sql_${name}`);

    test.each([
      ["as it is", text, log],
      ["with CRLF", text.replaceAll("\n", "\r\n"), log],
      ["if the log has lost its start", text, log.slice(log.lastIndexOf("Time taken"))],
      ["if a later statement is the same", text + text, log],
    ])("has the file's line %s", (_, file, tail) => {
      const { message } = explainFailure(tail, [], { script: { path: "/job/a.sql", text: file } });
      expect(message).toMatch(new RegExp(`^(\\S+ )?\\[${error}.* \\(File "/job/a.sql", line ${line}\\)$`));
      expect(message).not.toMatch(/\bpos \d/);
    });

    test("has no line if two statements fit, and nothing tells them apart", () => {
      const twice = { path: "/job/a.sql", text: `${text}\n${text}` };
      const { message } = explainFailure(log.slice(log.lastIndexOf("Time taken")), [], { script: twice });
      expect(message).toMatch(/\(in a statement of "\/job\/a.sql"\)$/m);
    });
  });
});

const frame = (name: string) => `Traceback (most recent call last):\n  File "/job.py", line 1, in ${name}\n    work()`;
const JOB = ["Got job 1 (count)", "Job 1 finished"]
  .map((line) => `26/01/02 03:04:05 INFO DAGScheduler: ${line}\n`)
  .join("");
const FAREWELL = "INFO:py4j.clientserver:Closing down clientserver connection";
const LATE_MESSAGE = [
  "26/01/02 03:04:05 ERROR TransportRequestHandler: Error while invoking RpcHandler#receive() for one-way message.",
  "org.apache.spark.SparkException: Could not find CoarseGrainedScheduler.",
  "\tat org.apache.spark.rpc.netty.Dispatcher.postMessage(Dispatcher.scala:178)",
].join("\n");
const AT = '(File "/job.py", line 1)';

test.each<[string, string, number, string | undefined]>([
  ["an exception that a function caught", `${frame("load")}\nOSError: a\nno input`, 1, "no input"],
  ["another thread's exception", `Exception in thread T:\n${frame("<module>")}\nOSError: a\nno input`, 1, "no input"],
  ["an exception, a job and a text", `${frame("<module>")}\nOSError: a\n${JOB}no input`, 1, "no input"],
  ["an exception, a job and a code", `${frame("<module>")}\nOSError: a\n${JOB}`, 3, undefined],
  ["an uncaught exception while a stream runs on", `${frame("<module>")}\nOSError: a\n${JOB}`, 1, `OSError: a ${AT}`],
  [
    "an exception that is logged and raised",
    `ERROR:root:b\n${frame("<module>")}\nE: a\n+- Plan`,
    1,
    `E: a ${AT}\n+- Plan`,
  ],
  [
    "a caught exception, more output and a code",
    `2026-01-02 03:04:05 ERROR b\n${frame("load")}\nOSError: a\n10 rows`,
    3,
    undefined,
  ],
  [
    "an uncaught exception and Py4J's farewell",
    `${frame("<module>")}\nKeyError: 1\n${FAREWELL}`,
    1,
    `KeyError: 1 ${AT}`,
  ],
  ["a text and Py4J's farewell", `no input\n${FAREWELL}`, 1, "no input"],
  [
    "an uncaught exception and a finaliser's",
    `${frame("<module>")}\nKeyError: 1\nException ignored in: <f>\n${frame("__del__")}\nOSError: a`,
    1,
    `KeyError: 1 ${AT}`,
  ],
  ["a printed SQL error and a text", "[NO_TABLE] a. SQLSTATE: 42P01\n+- Plan\nno input", 1, "no input"],
  ["a printed error and a text", "Error: trying again\nno input", 1, "no input"],
  ["a text of several lines", "start\nbad rows:\n  1\n  2\n", 1, "bad rows:\n  1\n  2"],
  ["ordinary output and a code", "10 rows\n", 3, undefined],
  ["a complaint and a code", "usage: a\na: error: --day is required\n", 2, "a: error: --day is required"],
  ["output before a job", `starting\n${JOB}`, 1, undefined],
  ["only the entry point's output", "+ exec /usr/bin/tini\nFast start: Used\n", 1, undefined],
  [
    "an error that is logged at shutdown",
    "no input\n26/01/02 03:04:05 ERROR Utils: Uncaught exception in thread a",
    1,
    "no input",
  ],
  ["a text and an executor's late message", `no input\n${LATE_MESSAGE}`, 1, "no input"],
  ["only an executor's late message", LATE_MESSAGE, 1, undefined],
  [
    "a printed stack trace",
    "java.io.IOException: a\n\tat b.C.d(C.java:3)\n",
    2,
    "the program exited after it logged java.io.IOException: a (C.java:3)",
  ],
])("after %s", (_, log, exitCode, message) =>
  expect(explainFailure(log, [], { exitCode, isPython: true }).message).toBe(message),
);

test("a tail keeps the start of a long line, and the lines before it", () =>
  expect(
    redactedTail(`${frame("<module>")}\nValueError: hunter22 ${"x".repeat(40_000)}\n`, ["hunter22"], 2 ** 15),
  ).toBe(`${frame("<module>")}\n${`ValueError: [secret] ${"x".repeat(40_000)}`.slice(0, 2048)}${CUT}\n`));

test("no part of a secret is left where a line was cut before its redaction", () =>
  holds(
    fc.property(fc.stringMatching(/^[0-9]{4,60}$/), fc.nat(80), fc.nat(80), (secret, before, length) => {
      const line = cutLine(`${"x".repeat(before)}${secret}xx`, length);
      expect(redactValues(`${line}\n${line}`, [secret])).not.toMatch(/\d/);
    }),
  ));

test("a task that exhausts the driver's heap is the reason, and not the stopped context that follows", () => {
  const log = [
    "27/01/01 08:28:27 ERROR SparkUncaughtExceptionHandler: Uncaught exception in thread Thread[#71,Executor task,5,main]",
    "java.lang.OutOfMemoryError: Java heap space",
    "Traceback (most recent call last):",
    '  File "/job/main.py", line 4, in <module>',
    "RuntimeError: Job 0 cancelled because SparkContext was shut down",
  ].join("\n");
  expect(explainFailure(log, [], { exitCode: 52, isPython: true, isInDriver: true })).toEqual({
    cause: "OutOfMemory",
    message: expect.stringMatching(/^raise spec.driver.memory, .*OutOfMemoryError: Java heap space$/),
  });
});
