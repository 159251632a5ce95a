// What goes wrong in one namespace costs no other, and leaves no run unaccounted. The operator has its real RBAC here.
import { KubeConfig } from "@kubernetes/client-node";
import { buildGrant, operatorGrants } from "../../../components/manifests/rbac";
import { CONFIG_MAP, ROLE, ROLE_BINDING } from "../../../operator/api/kinds";
import { HttpsTransport } from "../../../operator/kube/transport";
import { Job, parkedSpec } from "../../support/applications";
import {
  createNamespace,
  eventsAbout,
  eventually,
  installCrds,
  kubectl,
  sandboxClient,
  unique,
} from "../../support/cluster";
import { settingsFor } from "../../support/config";
import { breakAdmission, crashAfter } from "../../support/faults";
import { kubeconfigFor } from "../../support/identities";
import { startOperator } from "../../support/local-operator";

const created: string[] = [];
afterAll(() => kubectl("delete", "namespace", ...created, "--wait=false"));

async function newNamespace() {
  created.push(unique("isolation"));
  return createNamespace(created.at(-1)!);
}

/** An operator that logs in as a service account. `grant` gives it what the stack would in a job namespace. */
async function operatorFor(jobNamespaces: string[]) {
  const config = { namespace: await newNamespace(), jobNamespaces };
  const kubeConfig = new KubeConfig();
  kubeConfig.loadFromFile(await kubeconfigFor("default", config.namespace));
  const client = await sandboxClient();
  return {
    config,
    start: () => startOperator(config, new HttpsTransport(kubeConfig)),
    async grant(namespace: string) {
      const [role, binding] = buildGrant(operatorGrants(settingsFor(config), "default")[`jobs-${namespace}`]);
      await client.apply(ROLE, role as any);
      await client.apply(ROLE_BINDING, binding as any);
    },
  };
}

async function alone() {
  const namespace = await newNamespace();
  const operator = await operatorFor([namespace]);
  await operator.grant(namespace);
  return { namespace, ...operator };
}

const stall = (job: Job, text: string) =>
  eventually(async () => {
    const message = expect.stringContaining(text);
    expect((await job.read()).status).toEqual({
      conditions: [expect.objectContaining({ reason: "Retrying", message })],
    });
    expect(await eventsAbout(job.name, job.namespace)).toContainEqual(
      expect.objectContaining({ reason: "SparkApplicationStalled", message }),
    );
  });

test.concurrent(
  "a missing namespace and one without RBAC stop no other, are named, and join by themselves",
  async () => {
    const [healthy, unbound, missing] = [await newNamespace(), await newNamespace(), unique("missing")];
    const { grant, start } = await operatorFor([unbound, missing, healthy]);
    await grant(healthy);
    const waiting = await Job.create(parkedSpec(), { namespace: unbound });
    const operator = start();
    const unreadable = async () =>
      [...(await operator.metrics()).matchAll(/^spark_operator_namespace_unreadable\{job_namespace="(.*)"\} 1$/gm)]
        .map(([, name]) => name)
        .sort();
    try {
      await (await Job.create(parkedSpec(), { namespace: healthy })).reaches("SUBMITTED", 60);
      expect(await unreadable()).toEqual([unbound, missing]);
      await grant(unbound);
      expect(await waiting.reaches("SUBMITTED")).toMatchObject({ submissionAttempts: 1 });
      expect(await unreadable()).toEqual([missing]);
    } finally {
      await operator.stop();
    }
  },
);

test.concurrent("a job waits, and says why, while the operator lacks a permission", async () => {
  const { namespace, grant, start } = await alone();
  const client = await sandboxClient();
  const role: any = await client.get(ROLE, { namespace, name: "spark-operator" });
  const pods = role.rules.find(({ resources }: any) => resources[0] === "pods");
  pods.verbs = pods.verbs.filter((verb: string) => verb !== "create");
  await client.replace(ROLE, role);
  const job = await Job.create(parkedSpec(), { namespace });
  const operator = start();
  try {
    await stall(job, 'cannot create resource "pods"');
    await grant(namespace);
    expect(await job.reaches("SUBMITTED")).toMatchObject({ submissionAttempts: 1 });
  } finally {
    await operator.stop();
  }
});

test.concurrent("a job waits, and says why, while another webhook is down", async () => {
  const { namespace, start } = await alone();
  const remove = await breakAdmission(CONFIG_MAP, namespace);
  const job = await Job.create(parkedSpec(), { namespace });
  const operator = start();
  try {
    await stall(job, 'failed calling webhook "down.example.com"');
    await remove();
    expect(await job.reaches("SUBMITTED")).toMatchObject({ submissionAttempts: 1 });
  } finally {
    await Promise.all([operator.stop(), remove()]);
  }
});

test.concurrent("a driver whose Service a quota refuses is stopped, and counts as a run", async () => {
  const { namespace, start } = await alone();
  await kubectl("create", "quota", "no-services", `--namespace=${namespace}`, "--hard=services=0");
  await eventually(async () => expect(await kubectl("get", "quota", `--namespace=${namespace}`)).toContain("0/0"));
  const restartPolicy = { type: "OnFailure", onSubmissionFailureRetries: 3 };
  const job = await Job.create(parkedSpec({ restartPolicy }), { namespace });
  expect(await job.reaches("FAILED").finally(start().stop)).toMatchObject({
    applicationState: { errorMessage: expect.stringContaining("exceeded quota: no-services") },
    failureCause: "Refused",
    submissionAttempts: 1,
    executionAttempts: 1,
  });
  expect(await job.driver()).toBeUndefined();
});

test.concurrent(
  "a run that began before a crash is followed, although its submission would now be refused",
  async () => {
    const { namespace, config, start } = await alone();
    await kubectl("create", "configmap", "conf", `--namespace=${namespace}`);
    const job = await Job.create(parkedSpec({ sparkConfigMap: "conf" }), { namespace });
    await crashAfter(config, ({ path }) => path.endsWith("/services"));
    const driver = await job.driver();
    await kubectl("delete", "configmap", "conf", `--namespace=${namespace}`);
    expect(await job.reaches("SUBMITTED").finally(start().stop)).toMatchObject({ executionAttempts: 1 });
    expect((await job.driver())!.metadata.uid).toBe(driver!.metadata.uid);
  },
);

test.concurrent("in a selected namespace, a job waits for its account, which is restored with its rights", async () => {
  // An operator with a selector watches the whole cluster, so it gets API groups that no other test uses.
  const groupPrefix = "trial-accounts";
  await installCrds(groupPrefix);
  const namespace = await newNamespace();
  const inNamespace = (...args: string[]) => kubectl(...args, `--namespace=${namespace}`);
  const [account, binding] = ["spark-operator-spark", `rolebinding/${groupPrefix}-spark-operator-spark`];
  const runJob = async () =>
    (await Job.create(parkedSpec({ driver: { serviceAccount: account } }), { namespace, groupPrefix })).reaches(
      "SUBMITTED",
    );
  const first = runJob();
  const selector = { matchLabels: { "kubernetes.io/metadata.name": namespace } };
  const operator = startOperator({ crds: { groupPrefix }, jobNamespaces: { selector } });
  try {
    expect(await first).toMatchObject({ submissionAttempts: 1, image: "localhost/busybox:1" });
    await inNamespace("set", "subject", binding, "--user=intruder");
    await inNamespace("delete", "serviceaccount", account);
    expect(await runJob()).toMatchObject({ submissionAttempts: 1 });
    expect(await inNamespace("get", binding, "--output=jsonpath={.subjects[*].name}")).toBe(account);
    // The same `up` that starts an operator deletes the stack's binding in a namespace that has left the list.
    await inNamespace("delete", binding);
    await eventually(() => inNamespace("get", binding), 100);
  } finally {
    await operator.stop();
  }
});
