import fc from "fast-check";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { checkApplication } from "../../../../operator/core/application/check";
import { parseProperties } from "../../../../operator/api/java-properties";
import { example } from "../../../support/applications";
import { settingsFor } from "../../../support/config";

const source = { name: "keys", key: "one" };
const submit = (spec: object) =>
  checkApplication({ name: "pi", namespace: "jobs" }, { ...example("pi").spec, ...spec }, settingsFor()).submission;
const propertiesOf = (spec: object) => parseProperties(submit(spec).configMaps[0].data!["spark.properties"]);

test("the init container's script keeps any value as text, and adds no other property", async () => {
  const root = mkdtempSync(`${tmpdir()}/join-`);
  for (const name of ["conf", "secret-values", "joined-conf"]) mkdirSync(`${root}/${name}`);
  writeFileSync(`${root}/conf/spark.properties`, "spark.first=1\n");
  const { command } = submit({ sparkConfFrom: { "spark.a": source, "spark.b": source } }).pod.spec!.initContainers![0];
  const [shell, ...args] = command!.map((word) => word.replaceAll("$$", "$").replaceAll("/opt/spark", root));
  const text = fc.string({ unit: fc.constantFrom(..."a é\\\n\t=#$`'\"!:&"), maxLength: 12 });
  const property = fc.property(text, text, (a, b) => {
    for (const [index, value] of [a, b].entries()) writeFileSync(`${root}/secret-values/${index}`, value);
    execFileSync(shell, args);
    const joined = parseProperties(readFileSync(`${root}/joined-conf/spark.properties`, "utf8"));
    expect(Object.fromEntries(joined)).toEqual({
      "spark.first": "1",
      "spark.a": a.replace(/\n$/, ""),
      "spark.b": b.replace(/\n$/, ""),
    });
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

test("the UI hides such a property under either of its names, and whatever it hid before", () => {
  const conf = propertiesOf({ hadoopConfFrom: { "fs.pin": source }, sparkConf: { "spark.redaction.regex": "mine" } });
  const hidden = ["spark.hadoop.fs.pin", "fs.pin", "mine", "fsxpin"].map((key) =>
    RegExp(conf.get("spark.redaction.regex")!).test(key),
  );
  expect(hidden).toEqual([true, true, true, false]);
});

test("a variable comes straight from its Secret", () =>
  expect(
    propertiesOf({ sparkConfFrom: { "spark.executorEnv.PIN": source } }).get(
      "spark.kubernetes.executor.secretKeyRef.PIN",
    ),
  ).toBe("keys:one"));

test.each(["spark.executor.extraJavaOptions", "spark.authenticate.secret", "spark.kubernetes.driver.annotation.a"])(
  "%s is refused, as Spark would show it in a pod",
  (key) => expect(() => submit({ sparkConfFrom: { [key]: source } })).toThrow("would be copied into a pod's spec"),
);
