import fc from "fast-check";
import { historyServerSpecSchema } from "../../../operator/api/history-server/kind";
import { InvalidInput, orInvalid } from "../../../operator/api/invalid-input";
import { SCHEDULED_APPLICATION } from "../../../operator/api/scheduled-application/kind";
import { applicationSpecSchema } from "../../../operator/api/spark-application/spec";
import { connectSpecSchema, parseConnectSpec } from "../../../operator/api/spark-connect/kind";
import { isTree, mergeTrees } from "../../../operator/api/tree";
import { checkApplication } from "../../../operator/core/application/check";
import { checkConnect } from "../../../operator/core/connect/build-connect";
import { checkServer, parseServerSpec } from "../../../operator/core/history/check";
import { checkSchedule } from "../../../operator/core/schedule/check";
import { amountsOfPod } from "../../../operator/core/submission/footprint";
import { settingsFor } from "../../support/config";
import { holds } from "../../support/property";

type Path = (string | number)[];

const settings = settingsFor({ batchSchedulers: ["volcano"] });
const metadata = { name: "a", namespace: "default", uid: "1" };

// The valid specs fill in the opaque Kubernetes types, whose fields the schemas do not list.
const env = [{ name: "A", valueFrom: { secretKeyRef: { name: "s", key: "k" } } }];
const ports = [{ name: "extra", containerPort: 9000, protocol: "TCP" }];
const container = { name: "main", image: "i", imagePullPolicy: "Never", env, ports };
const template = { spec: { containers: [container], terminationGracePeriodSeconds: 1, serviceAccountName: "a" } };
const scratch = [{ emptyDir: { sizeLimit: "1Gi" } }, { nfs: { path: "/", server: "n" } }, { hostPath: { path: "/" } }];
const volumes = [...scratch, { persistentVolumeClaim: { claimName: "c" } }].map((source, index) => ({
  name: `spark-local-dir-${index}`,
  ...source,
}));
const role = {
  template,
  volumeMounts: volumes.map(({ name }) => ({ name, mountPath: `/${name}`, readOnly: false })),
  sidecars: [{ name: "side" }],
  initContainers: [{ name: "init" }],
  envFrom: [{ secretRef: { name: "s" } }],
  secrets: [{ name: "s", path: "/s" }],
  configMaps: [{ name: "c", path: "/c" }],
  gpu: { name: "gpu", quantity: 1 },
};
const minimal = { image: "i", mainApplicationFile: "local:///a.jar", driver: {}, executor: {} };
const application = {
  ...minimal,
  driver: role,
  executor: role,
  volumes,
  batchScheduler: "volcano",
  batchSchedulerOptions: { resources: { cpu: 1 } },
  monitoring: { exposeDriverMetrics: true, prometheus: { jmxExporterJar: "/j.jar" } },
  driverIngressOptions: [{ servicePort: 9000, servicePortName: "extra", ingressURLFormat: "a.example.com" }],
};
const service = {
  metadata: { name: "s", labels: { a: "b" }, annotations: { a: "b" } },
  spec: { ports: [{ name: "grpc", port: 1, targetPort: 15_002 }] },
};
const podOverride = {
  metadata: { labels: { a: "b" }, annotations: { a: "b" } },
  spec: { containers: [container], initContainers: [container], volumes: [volumes[0]] },
};

const KINDS = {
  SparkApplication: {
    schema: applicationSpecSchema,
    valid: application,
    check: (spec) => checkApplication(metadata, spec, settings),
  },
  ScheduledSparkApplication: {
    schema: SCHEDULED_APPLICATION.spec,
    valid: { schedule: "@every 1h", template: minimal },
    check: (spec) => checkSchedule(metadata, spec, settings),
  },
  SparkConnect: {
    schema: connectSpecSchema,
    valid: { image: "i", server: { service, template }, executor: { template } },
    check: (spec) => checkConnect(metadata, spec, settings),
  },
  SparkHistoryServer: {
    schema: historyServerSpecSchema,
    valid: {
      clusterConfig: { ingress: {}, s3Bucket: { inline: { bucket: "b" } }, extraJars: { volume: scratch[0] } },
      sparkHistory: { podOverride, roleGroups: { key: { podOverride } } },
    },
    check: (spec) => checkServer({ metadata, spec: parseServerSpec(spec) } as any, settings),
  },
};

function pathsInSchema({ def }: any): Path[] {
  if (def.innerType ?? def.out) return pathsInSchema(def.innerType ?? def.out);
  const children = [...Object.entries(def.shape ?? {}), [0, def.element], ["key", def.valueType]] as [string, any][];
  return [[], ...children.flatMap(([key, child]) => (child ? pathsInSchema(child).map((it) => [key, ...it]) : []))];
}

function pathsInValue(value: unknown): Path[] {
  const children = Array.isArray(value) ? [...value.entries()] : Object.entries(isTree(value) ? value : {});
  return [[], ...children.flatMap(([key, child]) => pathsInValue(child).map((path) => [key, ...path]))];
}

function withValue(base: any, [key, ...rest]: Path, value: unknown): unknown {
  if (key === undefined) return value;
  const child = withValue(base?.[key], rest, value);
  return typeof key === "number" ? Object.assign([...(base ?? [])], { [key]: child }) : { ...base, [key]: child };
}

const PROTOTYPE_NAMES = ["constructor", "__proto__", "toString", "valueOf", "hasOwnProperty"];
/** Converting this map to text throws, because it hides both methods that JavaScript would call. */
const UNPRINTABLE = Object.fromEntries(PROTOTYPE_NAMES.map((name) => [name, "1"]));

const longText = fc
  .tuple(fc.constantFrom("1.", "1", "1m", "a", "a-", "a.", " ", "/", "\\", "$(", "{{"), fc.constantFrom(100, 50_000))
  .map(([unit, count]) => `${unit.repeat(count)}!`);
const badText = fc.oneof(fc.constantFrom(...PROTOTYPE_NAMES), longText);
const badValue = fc.oneof(
  badText,
  badText.map((key) => ({ [key]: "1" })),
  fc.constantFrom<unknown>(true, -1, 1.5, "", [], {}, [[]], ["a"], [UNPRINTABLE]),
);

describe.each(Object.entries(KINDS))("a %s", (kind, { schema, valid, check }) => {
  const all = [...pathsInSchema(schema), ...pathsInValue(valid)];
  // A schedule's template has an application's fields, so only its top level is repeated.
  const wanted = all.filter(({ length }) => kind !== "ScheduledSparkApplication" || length <= 2);
  const paths = [...new Map(wanted.map((path) => [path.join("."), path])).values()];

  /** Returns the internal error, if there is one, or else a refusal that names no field. */
  function faultsOf(path: Path, value: unknown): string[] {
    try {
      check(withValue(valid, path, value));
      return [];
    } catch (error) {
      const isNamed = error instanceof InvalidInput && error.problems.every((problem) => problem.path);
      return isNamed ? [] : [`${path.join(".")} = ${JSON.stringify(value).slice(0, 30)}: ${String(error)}`];
    }
  }

  test("is valid before a field is changed", () => expect(() => check(valid)).not.toThrow());

  test("meets no internal error with a wrong type or a prototype's name in any field", () => {
    const values = [null, [null], "constructor", UNPRINTABLE];
    expect(paths.flatMap((path) => values.flatMap((value) => faultsOf(path, value)))).toEqual([]);
  });

  test("meets no internal error with other bad values and long repetitive text", () =>
    holds(fc.property(fc.constantFrom(...paths), badValue, (path, value) => faultsOf(path, value).length === 0)));
});

test.each([
  ["ScheduledSparkApplication", "schedule", "constructor", "is not a schedule"],
  ["SparkConnect", "server.service.spec.ports", { grpc: 1 }, "is not a list"],
  ["SparkHistoryServer", "sparkHistory.podOverride.spec.containers", { name: "a" }, "is not a list"],
  ["SparkApplication", "sparkVersion", `${"1.".repeat(100_000)}!`, "is longer than the limit of 256 characters"],
  ["SparkApplication", "driver.image", "a".repeat(4097), "is longer than the limit of 4096 characters"],
])("a %s with a bad %s is refused", (kind, field, value, remedy) => {
  const { valid, check } = KINDS[kind];
  expect(orInvalid(() => check(withValue(valid, field.split("."), value))).problems).toMatchObject([
    { path: `spec.${field}`, message: expect.stringContaining(remedy) },
  ]);
});

test("checking the types inside a Service or a patch changes nothing in it", () => {
  const patch = { metadata: null, spec: { volumes: { $patch: "delete" }, containers: [{ name: 1, env: null }] } };
  expect(parseServerSpec({ sparkHistory: { podOverride: patch } }).sparkHistory.podOverride).toEqual(patch);
  const given = { metadata: { name: 1, labels: null }, spec: { ports: [{ port: "1" }] } };
  expect(parseConnectSpec({ server: { service: given }, executor: {} }).server.service).toEqual(given);
});

test("a prototype's name is an ordinary key", () => {
  expect(mergeTrees({ constructor: "a" }, { b: "c" })).toEqual({ constructor: "a", b: "c" });
  const containers = [{ name: "a", resources: { requests: { constructor: "2" } } }];
  expect(amountsOfPod({ containers })).toEqual({ constructor: 2 });
});
