// Gives one spec to the operator's code and to the real spark-submit, inside the sandbox. No pod is scheduled.
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { buildSubmission } from "../../operator/core/submission/build-submission";
import { application, request } from "../operator/core/submission/support";
import { comparableChild, comparablePod, comparableProperties, withoutLaterAdditions } from "./comparable";
import { sparkSubmit } from "./spark-submit";

const IN_IMAGES = { "3.5": "SPARK_HOME_3", "4.1": "SPARK_HOME_4" };

/** Returns the sandbox's Spark of a minor version, such as "4.3". */
export function sparkOf(minor: string) {
  const home = process.env[IN_IMAGES[minor] ?? `SPARK_HOME_${minor.replace(".", "_")}`]!;
  return { home, version: readFileSync(`${home}/RELEASE`, "utf8").trim().replace("Spark ", "") };
}

/** The garbage collector would delete an object whose owner does not exist, unless the owner's kind does not either. */
function withUnknownOwner(pod) {
  const ownerReferences = pod.metadata.ownerReferences.map((owner) => ({ ...owner, kind: "Absent" }));
  return { ...pod, metadata: { ...pod.metadata, ownerReferences } };
}

/** Sets up a namespace for the tests of the calling file. */
export function useOracle() {
  const namespace = `spark-submit-${randomUUID().slice(0, 8)}`;
  const kubectl = (args, input?) =>
    execFileSync("kubectl", ["--namespace", namespace, ...args], { input, encoding: "utf8", stdio: "pipe" });
  const dryRun = (object) =>
    JSON.parse(kubectl(["create", "--dry-run=server", "-o=json", "-f-"], JSON.stringify(object)));

  beforeAll(() => {
    kubectl(["create", "namespace", namespace]);
    kubectl(["create", "serviceaccount", "driver"]);
  });
  afterAll(() => kubectl(["delete", "namespace", namespace, "--wait=false"]));

  /** Returns both sides' objects as the API server stores them. */
  async function submitBoth(minor: string, name: string, spec) {
    const { home, version } = sparkOf(minor);
    const unschedulable = {
      ...spec,
      sparkVersion: version,
      nodeSelector: { "example.com/absent": "true" },
      driver: { ...spec.driver, serviceAccount: "driver" },
    };
    const submission = request(application(unschedulable, { name, namespace, labels: { owner: "tests" } }), {
      submissionId: randomUUID(),
      masterUrl: kubectl(["config", "view", "--minify", "-o=jsonpath={.clusters[0].cluster.server}"]),
    });
    const { pod, service, claims, networkPolicy, configMaps } = buildSubmission(submission);
    const others = [service, ...claims, ...(networkPolicy ? [networkPolicy] : []), ...configMaps];
    const ours = { pod: dryRun(withUnknownOwner(pod)), others: others.map(dryRun) };

    await sparkSubmit(home, submission);
    const kinds = "pods,services,persistentvolumeclaims,networkpolicies,configmaps";
    const { items } = JSON.parse(kubectl(["get", kinds, "-o=json"]));
    const theirPod = items.find(({ kind, metadata }) => kind === "Pod" && metadata.name === pod.metadata!.name);
    const children = items.filter(({ metadata }) => metadata.ownerReferences?.[0].uid === theirPod.metadata.uid);
    kubectl(["delete", "pod", theirPod.metadata.name]);
    return { ours, theirs: { pod: theirPod, others: children } };
  }

  async function compare(minor: string, name: string, spec) {
    const { ours, theirs } = await submitBoth(minor, name, spec);
    expect(withoutLaterAdditions(comparable(ours), minor)).toEqual(withoutLaterAdditions(comparable(theirs), minor));
  }

  return { submitBoth, compare };
}

function comparable({ pod, others }) {
  return {
    pod: comparablePod(pod),
    others: others.filter(({ kind }) => kind !== "ConfigMap").map(comparableChild),
    properties: comparableProperties(others.filter(({ kind }) => kind === "ConfigMap")),
  };
}
