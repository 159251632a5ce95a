import { applyPatch } from "fast-json-patch";
import { webhookPath } from "../../../operator/api/install/served-kinds";
import { POD } from "../../../operator/api/kinds";
import { admissionHandlers } from "../../../operator/webhook/handlers";
import { Job, parkedSpec } from "../../support/applications";
import { sandboxClient } from "../../support/cluster";
import { settingsFor } from "../../support/config";

afterAll(Job.deleteAll);

const affinityTo = (key: string) => ({
  nodeAffinity: {
    requiredDuringSchedulingIgnoredDuringExecution: {
      nodeSelectorTerms: [{ matchExpressions: [{ key, operator: "Exists" }] }],
    },
  },
});

const executor = {
  memory: "512m",
  memoryLimit: "2g",
  env: [{ name: "ONLY_EXECUTOR", value: "1" }],
  volumeMounts: [{ name: "data", mountPath: "/data" }],
  tolerations: [{ key: "batch", operator: "Exists" }],
  sidecars: [{ name: "side", image: "localhost/pause:1" }],
  affinity: affinityTo("ours"),
  securityContext: { readOnlyRootFilesystem: true },
};

async function admitted(name: string, labels: object = {}, spec: object = {}) {
  const ours = {
    "sparkoperator.k8s.io/launched-by-spark-operator": "true",
    "sparkoperator.k8s.io/app-name": name,
    "sparkoperator.k8s.io/submission-id": submissionId,
    "spark-role": "executor",
  };
  const resources = { requests: { memory: "1Gi" }, limits: { memory: "1Gi" } };
  const containers = [{ name: "spark-kubernetes-executor", image: "localhost/pause:1", resources }];
  const pod = {
    metadata: { namespace: "default", generateName: "foreign-", labels: { ...ours, ...labels } },
    spec: { containers, ...spec },
  };
  return (await sandboxClient()).create(POD, pod as any, { dryRun: "All" });
}

let job: Job;
let submissionId: string;
beforeAll(async () => {
  job = await Job.create(parkedSpec({ executor, volumes: [{ name: "data", emptyDir: {} }] }));
  submissionId = (await job.reaches("SUBMITTED")).submissionID!;
});

test("a labelled pod gets its role's fields and an owner, and the other role does not", async () => {
  const { metadata, spec } = await admitted(job.name);
  expect(metadata.ownerReferences).toEqual([expect.objectContaining({ kind: "SparkApplication", name: job.name })]);
  expect(spec).toMatchObject({
    affinity: executor.affinity,
    containers: [
      { env: executor.env, resources: { requests: { memory: "1Gi" }, limits: { memory: "2Gi" } } },
      { name: "side" },
    ],
  });
  expect(spec!.volumes).toContainEqual({ name: "data", emptyDir: {} });
  expect(JSON.stringify(await job.driver())).not.toContain("ONLY_EXECUTOR");
});

test("a pod keeps an affinity that it has, and one that is patched twice is the same", async () => {
  const once = await admitted(job.name, {}, { affinity: affinityTo("theirs") });
  expect(once.spec!.affinity).toEqual(affinityTo("theirs"));
  expect((await admitted(job.name, {}, once.spec!)).spec).toEqual(once.spec);
});

test("a pod that is marked as customised, or is not Spark's, is left alone", async () => {
  for (const labels of [
    { "sparkoperator.k8s.io/customised": "true" },
    { "sparkoperator.k8s.io/launched-by-spark-operator": "false" },
  ]) {
    expect((await admitted(job.name, labels)).spec!.containers).toHaveLength(1);
  }
});

test("a pod of an application that is gone, or of another run, is refused", async () => {
  await expect(admitted("absent")).rejects.toThrow('names no current run of a SparkApplication "absent" in default');
  await expect(admitted(job.name, { "sparkoperator.k8s.io/submission-id": "other" })).rejects.toThrow(
    "names no current run",
  );
});

test("a patched executor keeps the stack's restricted defaults beside its own security context", async () => {
  const settings = settingsFor({ applicationDefaults: { all: { restricted: true } } });
  const handler = admissionHandlers(settings, await sandboxClient())[webhookPath("default", POD)];
  const object = await admitted(job.name, { "sparkoperator.k8s.io/customised": "true" });
  const { patch } = await handler({ namespace: "default", object } as any);
  const restricted = { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } };
  expect(applyPatch(object, patch as any).newDocument.spec!.containers).toMatchObject([
    { securityContext: { ...restricted, readOnlyRootFilesystem: true } },
    { securityContext: restricted },
  ]);
});
