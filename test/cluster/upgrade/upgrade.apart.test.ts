// Today's code on the state that release 2 stored. The scenarios share nothing, and mostly wait, so they run at once.
import { globSync, readFileSync } from "node:fs";
import { parse } from "yaml";
import { prefixedKind } from "../../../operator/api/group-prefix";
import { kindsOf } from "../../../operator/api/install/served-kinds";
import * as kinds from "../../../operator/api/kinds";
import { matchesSelector, type LabelSelector } from "../../../operator/api/label-selector";
import { SPARK_APPLICATION } from "../../../operator/api/spark-application/kind";
import { SPARK_RUN } from "../../../operator/api/spark-run/kind";
import { allow } from "../../../operator/core/rbac/rules";
import { tinySpec, type Job } from "../../support/applications";
import { eventually, kubectl, run, sandboxClient } from "../../support/cluster";
import { archivesIn } from "../../support/fast-start";
import { writeFiles } from "../../support/files";
import { installLibrary, libraryProject, packLibrary, RELEASE_2 } from "../../support/projects";
import { recordsOf } from "../../support/runs";
import { DESTROY, RARELY, type Install } from "../../support/upgrade";
import {
  applyCrds,
  expectDestroyed,
  expectListed,
  handToTeam,
  LIMIT_MS,
  reportAsPreviewer,
  upgrade,
  useInstalls,
} from "../../support/upgrade-steps";

const { CONFIG_MAP, DEPLOYMENT, JOB, LEASE, NETWORK_POLICY, POD, ROLE, ROLE_BINDING, SECRET, SERVICE_ACCOUNT } = kinds;
const CHANGED_DEFAULTS = "Version 0.3.0 changes";
/** The release sends a requirements.txt and ignores it. To read it now would rerun the job, which has no pip. */
const code = writeFiles({ "main.py": "", "lib/answer.py": "answer = 42\n", "requirements.txt": "pandas\n" });
const PRINTS_CODE = tinySpec("cat /opt/spark/code/lib/answer.py", { mainApplicationFile: "main.py" });

const newBareInstall = useInstalls();

/** An install with a portal, a job and a schedule that bring their code, and a second job namespace. */
function newInstall(options = {}) {
  const install = newBareInstall(options);
  Object.assign(install.config, {
    jobNamespaces: [install.namespace, install.otherNamespace],
    portal: { url: `localhost:14040/${install.name}/portal`, login: "none" },
    schedules: { rare: { code, spec: { ...RARELY, template: PRINTS_CODE } } },
  });
  install.config.applications.finished = { wait: true, code, spec: PRINTS_CODE };
  return install;
}

const accountOf = async (job: Job) => (await job.driver())!.spec!.serviceAccountName;

async function askPortal(install: Install, path: string): Promise<any> {
  return (await fetch(`http://${install.config.portal.url}/api/applications${path}`)).json();
}

/** Deploys the release. In the second namespace, jobs that name no account work, as `default` may create pods there. */
async function deployInUse(install: Install, project: string) {
  await install.deploy(project);
  const binding = ["--clusterrole=edit", `--serviceaccount=${install.otherNamespace}:default`];
  await kubectl("create", "rolebinding", "drivers", `--namespace=${install.otherNamespace}`, ...binding);
  const firstRun = await install.runSchedule(1);
  expect(await accountOf(firstRun)).toBe("default");
  expect(await firstRun.properties()).not.toHaveProperty(["spark.authenticate"]);
}

/** Upgrades, and checks that the schedule's code and the portal work, and that new runs get the new defaults. */
async function upgradeInUse(install: Install, project: string) {
  const { spec } = await install.job("finished").read();
  const { output, nextRun, nextPreview } = await upgrade(install, project);
  expect((await install.job("finished").read()).spec).toEqual(spec);
  expect(nextPreview).not.toContain(CHANGED_DEFAULTS);
  expect(await nextRun.log()).toBe("answer = 42\n");
  await eventually(async () => {
    const { items } = await askPortal(install, "");
    const states = Object.fromEntries(items.map(({ name, state }: any) => [name, state]));
    expect(states).toMatchObject({ running: "RUNNING", finished: "COMPLETED", [nextRun.name]: "COMPLETED" });
  });

  const elsewhere = await install.createJob(tinySpec("true"), install.otherNamespace);
  await elsewhere.reaches("COMPLETED");
  expect(await accountOf(elsewhere)).toBe("default");
  expect(await nextRun.properties()).toMatchObject({ "spark.authenticate": "true" });
  return { output, nextRun };
}

/** Deletes the Connect server's pod, and returns that pod and the next one, once that is ready. */
async function restartServer(install: Install) {
  const client = await sandboxClient();
  const ref = { namespace: install.namespace, name: "shared-server" };
  const first = (await client.get(POD, ref))!;
  await client.delete(POD, first.metadata);
  return eventually(async () => {
    const next = (await client.get(POD, ref))!;
    expect(next.metadata.uid).not.toBe(first.metadata.uid);
    expect(next.status!.conditions).toContainEqual(expect.objectContaining({ type: "Ready", status: "True" }));
    return [first, next];
  });
}

const policiesOf = async ({ namespace }: Install) => (await sandboxClient()).list(NETWORK_POLICY, { namespace });

/** Leaves a record that is all that remains of its job. */
async function failAndDelete(install: Install) {
  const job = await install.createJob(tinySpec("echo out of cheese; exit 3"));
  await recordsOf(job, 1);
  await job.delete();
  await eventually(async () => expect(await job.objects()).toEqual([]));
  return job;
}

test.concurrent(
  "a checkout is previewed by the release's preview identity, and keeps its records and event logs, and makes a new archive",
  async () => {
    const install = newInstall({ hasRealHistory: true });
    Object.assign(install.config, { runRecords: {}, fastStart: {} });
    const client = await sandboxClient(install.name);
    const { namespace } = install;
    await deployInUse(install, RELEASE_2.checkout);
    const [before, failed] = await Promise.all([install.runPi(), failAndDelete(install)]);
    const archive = await eventually(async () => {
      const archives = await archivesIn(client, namespace);
      expect(archives).toMatchObject([{ phase: "Ready" }]);
      return archives[0]!.metadata.name;
    }, 600);
    await eventually(async () =>
      expect(await install.kubectl("get", "jobs,pods", "--output=name")).not.toContain(archive),
    );
    const records = await eventually(async () => {
      const all = await client.list(SPARK_RUN, { namespace });
      expect(all.filter(({ status }) => status?.efficiency)).toHaveLength(1);
      return all;
    });
    expect(records).toHaveLength(4);

    const { impacts, disruptions, stdout } = await reportAsPreviewer(install);
    expect(disruptions).toEqual([
      expect.stringMatching(/^- Restarts the history server .*past/),
      "- Restarts the operator. Running jobs are not affected.",
      "- Restarts the portal.",
    ]);
    expect(impacts).toContainEqual(expect.stringMatching(/^- The role .* gains `patch sparkapplications/));
    expect(stdout).toContain(CHANGED_DEFAULTS);
    expect(stdout).toMatch(/SparkApplication finished: requirements.txt .*`requirements: true`/);
    const { nextRun } = await upgradeInUse(install, ".");

    await recordsOf(nextRun, 1);
    const kept = (await client.list(SPARK_RUN, { namespace })).filter(({ spec }) => spec.application !== nextRun.name);
    const content = ({ metadata, spec, status }: any) => ({ uid: metadata.uid, spec, status });
    expect(kept.map(content)).toEqual(records.map(content));
    expect(await askPortal(install, `/${namespace}/${failed.name}/logs`)).toMatchObject({
      source: "record",
      log: expect.stringContaining("out of cheese"),
    });
    const after = await install.runPi();
    // The scripts have changed since the release, whose archive stays for the jobs that have it mapped.
    expect(after.fastStart!.reason).toBe("NotReady");
    const phases = (await archivesIn(client, namespace)).map(({ metadata, phase }) => [metadata.name, phase]);
    expect(phases).toHaveLength(2);
    expect(phases).toContainEqual([archive, "Ready"]);
    for (const { sparkApplicationId } of [before, after]) await expectListed(install, sparkApplicationId!);

    await install.pulumi(".", DESTROY);
    await expectDestroyed(install);
  },
  LIMIT_MS,
);

test.concurrent(
  "a library's program gains records and users' roles, and its Connect server a NetworkPolicy at its next start",
  async () => {
    const install = newInstall();
    const project = await libraryProject("test/cluster/programs/release-2", RELEASE_2);
    await deployInUse(install, project);
    await install.kubectl("create", "rolebinding", "editor", "--clusterrole=edit", "--user=editor");
    const editorMay = async (verb: string, kind: kinds.Kind) => {
      const group = kinds.groupOf(prefixedKind(kind, { groupPrefix: install.name }));
      const question = [verb, `${kind.plural}.${group}`, `--namespace=${install.namespace}`];
      return (await run("kubectl", ["auth", "can-i", "--as=editor", ...question])).stdout.trim();
    };
    expect(await editorMay("create", SPARK_APPLICATION)).toBe("no");
    expect(await kubectl("get", "crds", "--output=name")).not.toContain(`sparkruns.${install.name}.`);

    await installLibrary(project, await packLibrary());
    expect((await install.pulumi(project, ["preview"])).output).toMatch(new RegExp(`warning: .*${CHANGED_DEFAULTS}`));
    const { nextRun } = await upgradeInUse(install, project);

    expect(await recordsOf(nextRun, 1)).toMatchObject([{ spec: { result: "COMPLETED" } }]);
    expect(await editorMay("create", SPARK_APPLICATION)).toBe("yes");
    expect(await editorMay("list", SPARK_RUN)).toBe("yes");
    expect(await accountOf(nextRun)).toBe("spark-operator-spark");

    const policies = await policiesOf(install);
    expect(policies).toHaveLength(1);
    const selector = policies[0]!.spec!.podSelector as LabelSelector;
    const pods = await restartServer(install);
    expect(pods.map(({ metadata }) => matchesSelector(selector, metadata.labels!))).toEqual([false, true]);

    await install.pulumi(project, DESTROY);
    await expectDestroyed(install);
  },
  LIMIT_MS,
);

/**
 * Leaves the team only what the release's manual asks for: the rights that the release grants, and the right to manage the
 * stack's own objects. That excludes `escalate`, with which the team could grant any right.
 */
async function limitTeam(install: Install, rendered: string) {
  const roles = globSync(`${rendered}/*/role_*.yaml`).map((path) => parse(readFileSync(path, "utf8")));
  const verbs = ["get", "list", "watch", "create", "update", "patch", "delete"];
  const builtIn = [CONFIG_MAP, DEPLOYMENT, JOB, LEASE, ROLE, ROLE_BINDING, SECRET, SERVICE_ACCOUNT];
  const own = kindsOf({ crds: { s3: false } }).map((kind) => prefixedKind(kind, { groupPrefix: install.name }));
  const rules = [
    ...roles.flatMap((role) => role.rules),
    ...[...builtIn, ...own].map((kind) => allow(kind, verbs)),
    // Pulumi watches these while it waits for a Deployment.
    { apiGroups: ["apps"], resources: ["replicasets"], verbs: ["list", "watch"] },
  ];
  const client = await sandboxClient();
  for (const namespace of [install.home, ...install.config.jobNamespaces])
    await client.mergePatch(ROLE, { namespace, name: "team" }, { rules });
}

test.concurrent(
  "a team with only the rights that the release needed upgrades with warnings, once its admin has applied the CRDs",
  async () => {
    const install = newInstall();
    await handToTeam(install);
    await limitTeam(install, await applyCrds(install, RELEASE_2.checkout));
    await deployInUse(install, RELEASE_2.checkout);

    await applyCrds(install, ".");
    const { output, nextRun } = await upgradeInUse(install, ".");
    expect(output).toMatch(/warning: .*NetworkPolicies/);
    expect(output).toMatch(/warning: .*localsubjectaccessreviews/);
    // The operator did not get those rights, so jobs and servers start as they did under the release.
    expect(await accountOf(nextRun)).toBe("default");
    await restartServer(install);
    expect(await policiesOf(install)).toEqual([]);
  },
  LIMIT_MS,
);
