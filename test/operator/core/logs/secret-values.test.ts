import { exceptionType } from "../../../../operator/core/logs/exception";
import { canRedactQuickly, printedForms, redactValues } from "../../../../operator/core/logs/redact";
import { secretUsesOf, valuesSeenBy } from "../../../../operator/core/logs/secret-values";
import { application } from "../submission/support";

test.each([
  ["a/b c*~!", "a%2Fb%20c*~!"],
  ["a/b c*~!", "a/b%20c%2A~%21"],
  ["a/b c*~!", "a%2Fb+c%2A~%21"],
  ["a/b c*~!", "a%2Fb+c*%7E%21"],
  ['say "hi"', 'say \\"hi\\"'],
  ['{"db": {"users": [{"pin": "hunter/2"}]}}', "hunter/2"],
  ['{"db": {"users": [{"pin": "hunter/2"}]}}', "hunter%2F2"],
  ['{"pin": 73914, "odd": "\\ud800"}', "73914"],
])("the secret %s is redacted as %s", (secret, printed) =>
  expect(redactValues(`bad ${printed} here`, printedForms(secret))).toBe("bad [secret] here"),
);

test("overlapping values are both redacted, and the placeholder is not", () =>
  expect(redactValues("x abcdefgh", ["abcde", "defgh", "secret"])).toBe("x [secret]"));

test("a long log is not searched for very many values", () => {
  const values = Array.from({ length: 2000 }, (_, index) => `value-${index}`);
  expect([100_000, 1_000_000].map((length) => canRedactQuickly("a".repeat(length), values))).toEqual([true, false]);
});

test.each([
  ["ValueError: hunter2", "ValueError"],
  ["java.io.IOException: hunter2\nCaused by: Root: hunter2", "java.io.IOException"],
  ["KeyboardInterrupt", "KeyboardInterrupt"],
  ["Error in f(hunter2) : hunter2", "Error"],
  ["hunter2: is wrong", undefined],
])("the type of %j is %s", (exception, type) => expect(exceptionType(exception)).toBe(type));

test("a run uses its executors' Secrets, and only the volumes that are mounted", () => {
  const { spec } = application({
    volumes: ["mounted", "unused"].map((name) => ({ name, secret: { secretName: name } })),
    executor: {
      volumeMounts: [{ name: "mounted", mountPath: "/m" }],
      sidecars: [{ name: "side", envFrom: [{ secretRef: { name: "sidecar" } }] }],
    },
  });
  expect(secretUsesOf({ containers: [] }, spec).map(({ name }) => name)).toEqual(["sidecar", "mounted"]);
});

const at = (second: number) => `2026-01-01T00:00:0${second}Z`;
const secret = (created: number, written = created, field = "f:data"): any => ({
  metadata: {
    name: "s",
    creationTimestamp: at(created),
    managedFields: [{ time: at(written), fieldsV1: { [field]: {} } }],
  },
  data: { pin: btoa("hunter2") },
});

test.each([
  ["was written earlier", {}, [secret(1)], true],
  ["was written in the same second", {}, [secret(1, 5)], true],
  ["was labelled later", {}, [secret(1, 6, "f:metadata")], true],
  ["is optional and missing", { optional: true }, [], true],
  ["was changed later", {}, [secret(1, 6)], false],
  ["was applied later with stringData", {}, [secret(1, 6, "f:stringData")], false],
  ["is optional and was replaced", { optional: true }, [secret(6)], false],
  ["has lost the key", { key: "other" }, [secret(1)], false],
  ["is missing", {}, [], false],
])("whether the values are known if the Secret %s", (_, use, secrets, isKnown) =>
  expect(valuesSeenBy(at(5), [{ name: "s", ...use }], secrets) !== undefined).toBe(isKnown),
);
