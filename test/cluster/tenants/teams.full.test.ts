// The shipped example from its first `up` to its destroy, as the manual describes it.
import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { LIMIT_RANGE, NAMESPACE, RESOURCE_QUOTA, VOLUME_CLAIM } from "../../../operator/api/kinds";
import { example, Job, tinySpec } from "../../support/applications";
import { cli } from "../../support/cli";
import {
  eventually,
  kubectl,
  removeClusterObjects,
  run,
  sandboxClient,
  succeeded,
  unique,
} from "../../support/cluster";
import { readyArchive } from "../../support/fast-start";
import { kubeconfigFor } from "../../support/identities";
import { otherStack, pulumi } from "../../support/pulumi";
import { recordsOf } from "../../support/runs";

const LEVEL = "pod-security.kubernetes.io/enforce";
const IMAGE = "localhost/spark:4.1.2";
const groupPrefix = unique("trial");
const own = `${groupPrefix}-spark-operator-team`;
const { config: shipped } = parse(readFileSync("Pulumi.teams.yaml", "utf8"));
const teams = shipped["spark-operator:teams"];
let stack: Awaited<ReturnType<typeof otherStack>>;

const preview = (changes: object, ...args: string[]) =>
  pulumi(["preview", ...args, `--stack=${stack.name}`], stack.fileWith(changes));

async function limitsIn(namespace: string) {
  const client = await sandboxClient();
  return {
    level: (await client.get(NAMESPACE, { name: namespace }))!.metadata.labels![LEVEL],
    hard: (await client.get(RESOURCE_QUOTA, { namespace, name: own }))?.spec!.hard,
    hasRange: (await client.get(LIMIT_RANGE, { namespace, name: own })) !== undefined,
  };
}

async function may(identity: string, namespace: string, verb: string, kind: string) {
  const as = identity.includes(":") ? [`--as=${identity}`] : ["--as=someone", `--as-group=${identity}`];
  return (await run("kubectl", ["auth", "can-i", verb, kind, `--namespace=${namespace}`, ...as])).code === 0;
}

const JOBS = `sparkapplications.${groupPrefix}.sparkoperator.k8s.io`;
const INGEST = {
  level: "restricted",
  hard: { "requests.cpu": "40", "requests.memory": "160Gi", pods: "100" },
  hasRange: true,
};

beforeAll(async () => {
  expect(Object.keys(shipped)).toEqual(["spark-operator:cluster", "spark-operator:teams"]);
  stack = await otherStack(groupPrefix, {
    teams,
    // The sandbox's images and a prefix. `local` gives the cluster and the Node image, and its other keys are dropped.
    applicationDefaults: { all: { image: IMAGE } },
    crds: { groupPrefix },
    ui: undefined,
    metrics: undefined,
  });
  await stack.up();
}, 600_000);

afterAll(async () => {
  await stack.destroy();
  await kubectl("delete", "namespace", ...Object.keys(teams), "--ignore-not-found", "--wait=false");
  await removeClusterObjects(groupPrefix);
});

test("each team has its people and limits, which its editors and jobs cannot lift, and a preview is empty", async () => {
  expect(await limitsIn("ingest")).toEqual(INGEST);
  expect(await limitsIn("research")).toMatchObject({ level: "baseline", hard: { "requests.storage": "1Ti" } });
  const access = (group: string, verb: string) =>
    Promise.all(["ingest", "reporting", "research", "default"].map((each) => may(group, each, verb, JOBS)));
  expect(await access("analysts", "list")).toEqual([true, true, false, false]);
  expect(await access("analysts", "create")).toEqual([false, true, false, false]);
  expect(await access("data-engineers", "create")).toEqual([true, false, false, false]);
  for (const identity of ["data-engineers", "system:serviceaccount:ingest:spark-operator-spark"]) {
    const asks = ["resourcequotas", "limitranges", "namespaces/ingest"].flatMap((kind) =>
      ["patch", "update", "delete"].map((verb) => may(identity, "ingest", verb, kind)),
    );
    expect(await Promise.all(asks)).not.toContain(true);
    expect(await may(identity, "ingest", "list", "pods")).toBe(true);
  }
  expect((await stack.resources())[0].outputs.jobNamespaces).toEqual(["ingest", "reporting", "research"]);
  succeeded(await preview({}, "--expect-no-changes"));
});

test("a job with no options runs under restricted and a quota", async () => {
  const { mainApplicationFile } = example("pi").spec;
  const job = await Job.create({ mainApplicationFile, driver: {}, executor: {} }, { namespace: "ingest", groupPrefix });
  await job.reaches("COMPLETED", 600);
  expect(await job.log()).toContain("Pi is roughly");
}, 900_000);

test("so do an init container, a set-up Job, a history server and the cache's Job, none of which state amounts", async () => {
  const place = { namespace: "ingest", groupPrefix };
  const image = { repository: "localhost/spark", tag: "4.1.2" };
  await stack.up({
    fastStart: {},
    setupJobs: {
      first: { namespace: "ingest", script: "true" },
      second: { namespace: "ingest", script: "true", waitFor: { jobs: ["first"] } },
    },
    historyServers: { past: { namespace: "ingest", spec: { image, sparkHistory: {} } } },
  });
  const initContainers = [{ name: "prepare", image: "localhost/busybox:1", command: ["true"] }];
  const { mainApplicationFile } = example("pi").spec;
  const spec = { mainApplicationFile, singlePod: true, driver: { initContainers }, executor: {} };
  await (await Job.create(spec, place)).reaches("COMPLETED", 600);
  await readyArchive(await sandboxClient(groupPrefix), "ingest", IMAGE);
}, 1_500_000);

test("the preview identity sees hand edits, and `up` undoes them", async () => {
  const changes = { previewIdentity: {} };
  await stack.up(changes);
  await kubectl("label", "namespace", "ingest", `${LEVEL}=privileged`, "--overwrite");
  await kubectl("patch", "quota", own, "--namespace=ingest", '-p={"spec":{"hard":{"requests.cpu":"400"}}}');
  const env = { KUBECONFIG: await kubeconfigFor(`${groupPrefix}-spark-operator-preview`, "spark-operator") };
  const report = await cli(["preview", `--stack=${stack.name}`, `--config-file=${stack.fileWith(changes)}`], env);
  expect(report).toMatchObject({ code: 2, stdout: expect.stringMatching(/privileged[^]*400|400[^]*privileged/) });
  await stack.up(changes);
  expect(await limitsIn("ingest")).toEqual(INGEST);
}, 900_000);

test("a removed team's people lose access, and the rest stays until the manual's commands clear it", async () => {
  const namespace = "research";
  const job = await Job.create(tinySpec("sleep 2"), { namespace, groupPrefix });
  await job.reaches("COMPLETED");
  await recordsOf(job, 1);
  await eventually(async () => expect(await kubectl("get", `${groupPrefix}-sparkuse`, "-n", namespace)).not.toBe(""));
  const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Mi" } } };
  await (await sandboxClient()).create(VOLUME_CLAIM, { metadata: { namespace, name: "data" }, spec: claim } as any);
  const kinds = ["sparkapp", "sparkrec", "sparkuse"].map((kind) => `${groupPrefix}-${kind}`).join();
  const data = () => kubectl("get", `${kinds},pvc,serviceaccounts`, `--namespace=${namespace}`, "--output=name");
  const [before, limits] = [await data(), await limitsIn(namespace)];
  expect(await may("data-scientists", namespace, "list", JOBS)).toBe(true);

  await stack.up({ teams: { ...teams, research: undefined } });
  expect(await may("data-scientists", namespace, "list", JOBS)).toBe(false);
  expect([await data(), await limitsIn(namespace)]).toEqual([before, limits]);

  const section = readFileSync("docs/teams.md", "utf8").split("## Removing a team")[1];
  const [lift, remove] = [...section.matchAll(/```sh\n([^`]*)```/g)].map(([, script]) => script);
  succeeded(await run("sh", ["-ec", lift.replace("spark-operator-team", own)]));
  expect([await data(), await limitsIn(namespace)]).toEqual([before, { hasRange: false }]);
  succeeded(await run("sh", ["-ec", remove]));
  expect(await (await sandboxClient()).get(NAMESPACE, { name: namespace })).toBeUndefined();
}, 900_000);

test("a destroy leaves the limits in force, and no one's access", async () => {
  await stack.destroy();
  expect(await limitsIn("ingest")).toEqual(INGEST);
  expect(await may("data-engineers", "ingest", "list", JOBS)).toBe(false);
});
