// Compares native submission with the real spark-submit, inside the sandbox. No pod is scheduled.
// SPARK_SUBMIT_RANDOM_CASES=N takes N random cases for each version in place of the chosen ones, and
// SPARK_SUBMIT_SEED repeats a draw.
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { buildSubmission } from "../../../operator/build/submission/build-submission";
import { application, request } from "../../operator/build/submission/support";
import { chosenCases, randomCases } from "../../oracle/cases";
import { comparableChild, comparablePod, comparableProperties } from "../../oracle/comparable";
import { sparkSubmit } from "../../oracle/spark-submit";

const SPARKS = [
  { version: "3.5.5", home: process.env.SPARK_HOME_3 },
  { version: "4.1.2", home: process.env.SPARK_HOME_4 },
];
const count = Number(process.env.SPARK_SUBMIT_RANDOM_CASES ?? 0);
const seed = Number(process.env.SPARK_SUBMIT_SEED ?? Date.now() % 1_000_000);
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

/** The garbage collector would delete a pod whose owner does not exist, unless the owner's kind does not either. */
function withUnknownOwner(pod) {
  const ownerReferences = pod.metadata.ownerReferences.map((owner) => ({ ...owner, kind: "Absent" }));
  return { ...pod, metadata: { ...pod.metadata, ownerReferences } };
}

async function compare({ version, home }, name, spec) {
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
  const { pod, service, claims, configMaps } = buildSubmission(submission);
  const ours = {
    pod: comparablePod(dryRun(withUnknownOwner(pod))),
    others: [service, ...claims].map(dryRun).map(comparableChild),
    properties: comparableProperties(configMaps.map(dryRun)),
  };

  await sparkSubmit(home, submission);
  const { items } = JSON.parse(kubectl(["get", "pods,services,persistentvolumeclaims,configmaps", "-o=json"]));
  const theirPod = items.find(({ kind, metadata }) => kind === "Pod" && metadata.name === pod.metadata!.name);
  const children = items.filter(({ metadata }) => metadata.ownerReferences?.[0].uid === theirPod.metadata.uid);
  kubectl(["delete", "pod", theirPod.metadata.name]);

  expect(ours).toEqual({
    pod: comparablePod(theirPod),
    others: children.filter(({ kind }) => kind !== "ConfigMap").map(comparableChild),
    properties: comparableProperties(children.filter(({ kind }) => kind === "ConfigMap")),
  });
}

describe.each(SPARKS)("spark-submit $version", (spark) => {
  if (count === 0) {
    test.each(chosenCases(spark.version))("$name", ({ name, spec }) => compare(spark, name, spec));
  } else {
    const drawn = randomCases(count, seed);
    test.each([...Array(count).keys()])(`case %i of seed ${seed}`, async (index) => {
      await compare(spark, `random-${index}`, (await drawn)[index].spec);
    });
  }
});
