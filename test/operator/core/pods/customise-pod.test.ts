import fc from "fast-check";
import { customisePod } from "../../../../operator/core/pods/customise-pod";
import { application, frozen, submit } from "../submission/support";

/** Each field with a value, and text by which to find it in a pod. */
const FIELDS = {
  affinity: [{ nodeAffinity: {} }, "nodeAffinity"],
  configMaps: [[{ name: "lookup.v1", path: "/lookup" }], "lookup.v1"],
  dnsConfig: [{ searches: ["corp.example"] }, "corp.example"],
  env: [
    [
      { name: "PATH", value: "$(PATH):/more" },
      { name: "A", value: "1" },
    ],
    "/more",
  ],
  envFrom: [[{ secretRef: { name: "settings" } }], "settings"],
  gpu: [{ name: "nvidia.com/gpu", quantity: 2 }, '"nvidia.com/gpu":"2"'],
  hostAliases: [[{ ip: "192.0.2.1", hostnames: ["db"] }], "192.0.2.1"],
  hostNetwork: [true, '"hostNetwork":true,"dnsPolicy":"ClusterFirstWithHostNet"'],
  initContainers: [[{ name: "prepare", image: "a" }], "prepare"],
  lifecycle: [{ preStop: { sleep: { seconds: 1 } } }, "preStop"],
  memoryLimit: ["8Gi", "8192Mi"],
  nodeSelector: [{ disk: "ssd" }, "ssd"],
  podSecurityContext: [{ runAsGroup: 7 }, "runAsGroup"],
  ports: [[{ name: "debug", containerPort: 5005 }], "5005"],
  priorityClassName: ["urgent", "urgent"],
  schedulerName: ["other-scheduler", "other-scheduler"],
  securityContext: [{ runAsUser: 7, fsGroup: 8 }, "runAsUser"],
  shareProcessNamespace: [true, "shareProcessNamespace"],
  sidecars: [[{ name: "proxy", image: "a", volumeMounts: [{ name: "logs", mountPath: "/logs" }] }], "/var/log"],
  terminationGracePeriodSeconds: [0, '"terminationGracePeriodSeconds":0'],
  tolerations: [[{ key: "batch", operator: "Exists" }], "batch"],
  volumeMounts: [
    [
      { name: "data", mountPath: "/a" },
      { name: "data", mountPath: "/b" },
    ],
    "/var/lib",
  ],
};
const VOLUMES = [
  { name: "data", hostPath: { path: "/var/lib" } },
  { name: "logs", hostPath: { path: "/var/log" } },
];
const ROLES = ["driver", "executor"] as const;

const foreignPod = (spec = {}, metadata = {}) =>
  frozen({ metadata, spec: { containers: [{ name: "main", env: [{ name: "PATH", value: "/bin" }] }], ...spec } });
const customised = (fields, pod = foreignPod()): any =>
  customisePod(pod, application({ volumes: VOLUMES, executor: fields }), "executor");

describe.each(ROLES)("set for the %s alone,", (role) => {
  test.each(Object.keys(FIELDS))("%s shows on that role only", (field) => {
    const [value, sign] = FIELDS[field];
    const { pod, template } = submit({ volumes: VOLUMES, [role]: { [field]: value } });
    const shows = [pod, template].map((it) => JSON.stringify(it).includes(sign));
    expect(shows).toEqual([role === "driver", role === "executor"]);
  });
});

test("is idempotent", async () => {
  const shared = {
    hadoopConfigMap: "hadoop",
    sparkConfigMap: "conf",
    monitoring: { exposeDriverMetrics: true, exposeExecutorMetrics: true, prometheus: { jmxExporterJar: "/a" } },
  };
  const someOf = (entries) => fc.subarray(entries).map(Object.fromEntries);
  const fields = someOf(Object.entries(FIELDS).map(([field, [value]]) => [field, value]));
  await fc.assert(
    fc.property(fc.constantFrom(...ROLES), fields, someOf(Object.entries(shared)), (role, own, rest) => {
      const spec = { ...rest, volumes: VOLUMES, [role]: own };
      const { pod, template } = submit(spec);
      for (const once of [customisePod(foreignPod(), application(spec), role), role === "driver" ? pod : template]) {
        expect(customisePod(frozen(once), application(spec), role)).toEqual(once);
      }
    }),
    { seed: 1 },
  );
});

test("adds nothing twice after the API server's defaults and other webhooks", () => {
  const fields = {
    ports: FIELDS.ports[0],
    tolerations: [{ key: "a", value: "b" }],
    sidecars: [{ name: "proxy", image: "a" }],
    priorityClassName: "urgent",
  };
  const admitted = structuredClone(customised(fields));
  admitted.spec.containers[0].ports[0].protocol = "TCP";
  admitted.spec.containers[1].image = "mirror/a";
  admitted.spec.tolerations[0].operator = "Equal";
  admitted.spec.priority = 1000;
  expect(customised(fields, frozen(admitted))).toEqual(admitted);
});

test("keeps the affinity that a pod has", () => {
  const affinity = { podAffinity: {} };
  expect(customised({ affinity: FIELDS.affinity[0] }, foreignPod({ affinity })).spec.affinity).toEqual(affinity);
});

test("service links are off, unless the template asks for them", () => {
  const links = (fields: object) =>
    customised(fields, foreignPod({ enableServiceLinks: true })).spec.enableServiceLinks;
  expect([links({}), links({ template: { spec: { enableServiceLinks: true } } })]).toEqual([false, true]);
});

test("drops the priority of a former class", () => {
  const pod = foreignPod({ priority: 0, preemptionPolicy: "Never" });
  expect(Object.keys(customised({ priorityClassName: "urgent" }, pod).spec)).toEqual([
    "containers",
    "priorityClassName",
    "enableServiceLinks",
  ]);
});

test("finds the Spark container by name before taking the first", () => {
  const pod = foreignPod({ containers: [{ name: "proxy" }, { name: "executor" }] });
  const { containers } = customised({ lifecycle: FIELDS.lifecycle[0] }, pod).spec;
  expect(containers.map(({ lifecycle }) => Boolean(lifecycle))).toEqual([false, true]);
});

test("keeps a variable that the spec's extends", () => {
  const { env } = customised({ env: FIELDS.env[0] }).spec.containers[0];
  expect(env.map(({ value }) => value)).toEqual(["/bin", "$(PATH):/more", "1"]);
});

test("puts the pod's part of an older securityContext on the pod", () => {
  const { spec } = customised({ securityContext: FIELDS.securityContext[0], podSecurityContext: { runAsGroup: 9 } });
  expect(spec.securityContext).toEqual({ fsGroup: 8, runAsGroup: 9 });
  expect(spec.containers[0].securityContext).toEqual({ runAsUser: 7 });
});

test.each([
  ["driver", [], [true]],
  ["driver", [{ uid: "job", controller: true }], [true, undefined]],
  ["executor", [], [undefined]],
] as const)("the application owns a %s with the owners %j", (role, ownerReferences, controllers) => {
  const { metadata }: any = customisePod(foreignPod({}, { ownerReferences }), application(), role);
  expect(metadata.ownerReferences.map(({ controller }) => controller)).toEqual(controllers);
  expect(metadata.ownerReferences.at(-1)).toMatchObject({ kind: "SparkApplication", name: "pi" });
});
