import fc from "fast-check";
import { parseStackConfig } from "../../../../components/config/parse-stack-config";
import { holds } from "../../../support/property";
import { built } from "./servers";

const CENTURY = "36500d";

const layer = (history?: object, cleaner: object = {}) => ({
  config: { history },
  configOverrides: {
    "spark-defaults.conf": Object.fromEntries(
      Object.entries(cleaner).map(([key, value]) => [`spark.history.fs.cleaner.${key}`, value]),
    ),
  },
});

/** The properties that delete or compact, by the last word of their names. */
const rulesOf = (sparkHistory: object) =>
  Object.fromEntries(
    Object.entries(built({ sparkHistory }).conf())
      .filter(([key]) => /cleaner|Retain/.test(key))
      .map(([key, value]) => [key.split(".").at(-1), value]),
  );

test.each([
  [undefined, {}, {}],
  [{}, {}, {}],
  [{ fsCleaner: { enabled: false, maxNum: 1 } }, {}, {}],
  [{ fsCleaner: {} }, { enabled: false }, {}],
  [undefined, { maxNum: 3 }, {}],
  [{ fsCleaner: {} }, {}, { enabled: "true", maxNum: "50", maxAge: "7d" }],
  [{ fsCleaner: { maxAge: "90d" } }, {}, { enabled: "true", maxAge: "90d" }],
  [{ fsCleaner: { maxAge: "604800" } }, {}, { enabled: "true", maxAge: "604800" }],
  [{ fsCleaner: { maxNum: 9 } }, {}, { enabled: "true", maxNum: "9", maxAge: CENTURY }],
  [{ fsCleaner: {} }, { maxAge: "90d" }, { enabled: "true", maxAge: "90d" }],
  [undefined, { enabled: true, maxNum: 9 }, { enabled: "true", maxNum: "9", maxAge: CENTURY }],
  [undefined, { enabled: true }, { enabled: "true" }],
  [{ fsEventLogRollingMaxFiles: 4 }, {}, { maxFilesToRetain: "4" }],
  [{ fsEnentLogRollingMaxFiles: 4 }, {}, { maxFilesToRetain: "4" }],
])("the history block %j with the overrides %j gives %j", (history, overrides, rules) =>
  expect(rulesOf(layer(history, overrides))).toEqual(rules),
);

test("wherever a limit is written, the last one counts, and no default joins it", () => {
  const limits = fc.record(
    { maxNum: fc.integer({ min: 1, max: 999 }).map(String), maxAge: fc.nat(999).map((days) => `${days}d`) },
    { requiredKeys: [] },
  );
  return holds(
    fc.property(limits, limits, limits, limits, (role, group, roleOverrides, groupOverrides) => {
      const written = { ...role, ...group, ...roleOverrides, ...groupOverrides };
      fc.pre(Object.keys(written).length > 0);
      const roleGroups = { default: layer({ fsCleaner: group }, groupOverrides) };
      expect(rulesOf({ ...layer({ fsCleaner: role }, roleOverrides), roleGroups })).toEqual({
        enabled: "true",
        maxAge: CENTURY,
        ...written,
      });
    }),
  );
});

test("a disabled cleaner gets no pod of its own", () => {
  const sparkHistory = { ...layer({ fsCleaner: { enabled: false } }), roleGroups: { default: { replicas: 2 } } };
  expect(built({ sparkHistory }).all("Deployment")).toHaveLength(1);
});

test.each([
  [30, '"30" means 30 seconds to Spark: write an age in days, such as 30d, or 30s'],
  [0, "means 0 seconds"],
  ["6M", "means 6 minutes"],
])("the age %j is refused", (maxAge, message) =>
  expect(() => rulesOf(layer({ fsCleaner: { maxAge } }))).toThrow(message),
);

test.each(["history:", "history: { fsCleaner: }"])("in a stack, the bare key of %j deletes nothing", (text) => {
  const defaults = `historyServers:\n  h:\n    spec:\n      sparkHistory:\n        config:\n          ${text}\n`;
  const values = { cluster: '{"context":"c"}', defaults: "shared.yaml" };
  const { historyServers } = parseStackConfig({ values, secretKeys: [], defaults });
  expect(rulesOf(historyServers.h.spec.sparkHistory)).toEqual({});
});
