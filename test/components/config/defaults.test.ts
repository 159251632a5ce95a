import fc from "fast-check";
import { parseStackConfig } from "../../../components/config/parse-stack-config";
import { parsePlatformOptions } from "../../../components/config/platform-args";
import { parseQuantity } from "../../../operator/api/kubernetes-syntax";
import { parseConfig, settingsFor } from "../../support/config";

describe("a stack with no options", () => {
  test("keeps records and totals, and extends Kubernetes' roles, in the stack program and in the library", () => {
    const expected = { runRecords: { executorLogs: false }, usageTotals: true, userRoles: { aggregate: true } };
    expect([parseConfig({}), parsePlatformOptions({})]).toMatchObject([expected, expected]);
  });

  test("does none of that if an admin manages its CRDs, unless it asks", () => {
    const crds = { manage: false };
    expect(parseConfig({ crds })).toMatchObject({
      runRecords: false,
      usageTotals: false,
      userRoles: { aggregate: false },
    });
    const asked = parseConfig({ crds, runRecords: true, usageTotals: "true", userRoles: { aggregate: true } });
    expect(asked.usageTotals).toBe(true);
    expect(asked).toMatchObject({ runRecords: { executorLogs: false }, userRoles: { aggregate: true } });
  });

  test.each(["all", { selector: { matchLabels: { spark: "on" } } }])("confines an operator for %j", (jobNamespaces) => {
    expect(settingsFor({ jobNamespaces }).confinedAccount).toBe("spark-operator");
    expect(settingsFor({ jobNamespaces, operator: { confine: false } }).confinedAccount).toBeUndefined();
  });
});

describe("a feature's key", () => {
  // Pulumi passes a bare key as empty text at the top level, and as null within a map.
  const ON = ["", "true", "{}"];

  test.each(["runRecords", "fastStart", "previewIdentity"])(
    "%s is on when bare, true or {}, and off when false",
    (key) => {
      const [bare, ...others] = ON.map((value) => parseConfig({ crds: { manage: false }, [key]: value })[key]);
      expect(bare).toEqual(expect.any(Object));
      expect(others).toEqual([bare, bare]);
      expect(parseConfig({ [key]: "false" })[key]).toBeFalsy();
    },
  );

  test.each([null, true, "true", {}])("within a map is on when it is %j", (podMonitor) =>
    expect(parseConfig({ metrics: { podMonitor } }).metrics.podMonitor).toEqual({}),
  );

  test.each(ON)("portal as %j asks for the decision that it needs", (portal) =>
    expect(() => parseConfig({ portal })).toThrow(/^portal\.login/),
  );

  test("turns off what is on by default", () => {
    const config = parseConfig({ webhook: "false", metrics: "false", userRoles: "false" });
    expect(config).toMatchObject({
      webhook: { enabled: false },
      metrics: { enabled: false },
      userRoles: { aggregate: false },
    });
  });

  test("turns on what a defaults file or crds.manage leaves off", () => {
    const values = { cluster: '{"context":"a"}', webhook: "true", userRoles: "true" };
    const config = parseStackConfig({
      values,
      secretKeys: [],
      defaults: "{webhook: {enabled: false}, crds: {manage: false}}",
    });
    expect(config).toMatchObject({ webhook: { enabled: true }, userRoles: { aggregate: true } });
  });

  test("keeps or turns off the settings of a defaults file", () => {
    const over = (fastStart: string) =>
      parseStackConfig({
        values: { cluster: '{"context":"a"}', fastStart },
        secretKeys: [],
        defaults: "fastStart: {size: 3Gi}",
      }).fastStart;
    const shared = parseConfig({ fastStart: { size: "3Gi" } }).fastStart;
    expect([...ON, "false"].map(over)).toEqual([shared, shared, shared, undefined]);
  });

  test.each([
    [{ operator: { confine: null } }, "operator.confine has no value: write true or false"],
    [{ fastStart: "yes" }, 'fastStart: "yes" is not a switch: write true, false or a map'],
    [{ operator: { resources: { limits: { memroy: "1Gi" } } } }, "operator.resources.limits.memroy is not a resource"],
    [{ runRecords: "sometimes" }, 'runRecords: "sometimes" is not a switch'],
    [{ runRecords: { executorLog: true } }, "executorLogs"],
  ])("%j is refused", (config, message) => expect(() => parseConfig(config)).toThrow(message));
});

describe("a container's resources", () => {
  const resourcesOf = (resources: object) => parseConfig({ operator: { resources } }).operator.resources;

  test.each(["512m", 512])("refuse the memory %j, which Spark would read as mebibytes", (memory) => {
    expect(() => resourcesOf({ limits: { memory } })).toThrow(/^operator.resources.limits.memory: .*write 512Mi$/);
    const portal = { login: "none", resources: { requests: { memory } } };
    expect(() => parseConfig({ portal })).toThrow(/^portal.resources.requests.memory: .*write 512Mi$/);
  });

  test("keep the defaults that are not written", () => {
    expect(resourcesOf({ limits: { cpu: 1 } })).toEqual({
      requests: { cpu: "100m", memory: "128Mi" },
      limits: { cpu: "1", memory: "512Mi" },
    });
  });

  test("never get a default that makes a request exceed its limit", () => {
    const amounts = fc.record(
      {
        cpu: fc.integer({ min: 1, max: 400 }).map((it) => `${it}m`),
        memory: fc.integer({ min: 1, max: 2000 }).map((it) => `${it}Mi`),
      },
      { requiredKeys: [] },
    );
    const property = fc.property(fc.constantFrom("requests", "limits"), amounts, (side, written) => {
      const resources: any = resourcesOf({ [side]: written });
      expect(resources[side]).toMatchObject({ ...written });
      for (const [name, limit] of Object.entries<string>(resources.limits))
        expect(parseQuantity(resources.requests[name])).toBeLessThanOrEqual(parseQuantity(limit)!);
    });
    return fc.assert(property, { seed: 1, numRuns: 25 });
  });
});

test("connectClientNamespaces is refused beside networkPolicies, which it could not open", () => {
  const config = { networkPolicies: { from: ["ingress"] }, connectClientNamespaces: ["notebooks"] };
  expect(() => parseConfig(config)).toThrow(/^connectClientNamespaces opens nothing/);
});
