// Today's code on the state that release 1 stored, and a destroy straight from each release's state. The upgrade from the
// latest release is in apart/. The scenarios share nothing, and mostly wait, so they run at once.
import { renameSync } from "node:fs";
import { SPARK_CONNECT } from "../../../operator/api/spark-connect/kind";
import { eventually, sandboxClient, succeeded } from "../../support/cluster";
import { freshClone, installLibrary, libraryProject, packLibrary, RELEASE_1, RELEASE_2 } from "../../support/projects";
import { DESTROY, Install, REFRESH, TINY_CONNECT } from "../../support/upgrade";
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

const PROGRAM = "test/cluster/programs/release-1";

const PARKED_CONNECT = { ...TINY_CONNECT, server: { template: { spec: { schedulerName: "nobody", containers: [] } } } };

/** Connect servers that are never scheduled, and whose objects today's builders make differently from the release's. */
const PARKED_SERVERS = {
  prefixed: { spec: { ...PARKED_CONNECT, hadoopConf: { "spark.hadoop.fs.trash.interval": "7" } } },
  variable: { spec: { ...PARKED_CONNECT, sparkConf: { ...TINY_CONNECT.sparkConf, "spark.colour": "$COLOUR" } } },
};

const newInstall = useInstalls();

let packing: ReturnType<typeof packLibrary> | undefined;
const todaysLibrary = () => (packing ??= packLibrary());

async function deployInUse(install: Install, project: string) {
  await install.deploy(project);
  await install.createSchedule();
  await install.runSchedule(1);
}

const serverPod = async (install: Install, name: string) =>
  JSON.parse(await install.kubectl("get", "pod", `${name}-server`, "--output=json"));

/** Checks that each parked server still has its first pod, and gets today's objects with its next one. */
async function expectRebuiltAtNextStart(install: Install) {
  const [prefixed, variable] = [install.job("prefixed"), install.job("variable")];
  for (const job of [prefixed, variable]) {
    await eventually(async () => expect((await job.read()).metadata.generation).toBeGreaterThan(1));
    expect(await job.reaches("SUBMITTED")).toMatchObject({ runNumber: 1 });
    expect((await serverPod(install, job.name)).spec.initContainers).toBeUndefined();
  }
  expect(await prefixed.properties()).toMatchObject({ "spark.hadoop.spark.hadoop.fs.trash.interval": "7" });

  await install.kubectl("delete", "pod", "prefixed-server");
  const edit = { spec: { sparkConf: { "spark.colour": "teal" } } };
  await (await sandboxClient(install.name)).mergePatch(SPARK_CONNECT, variable, edit);
  await eventually(async () => {
    expect(await prefixed.properties()).toMatchObject({ "spark.hadoop.fs.trash.interval": "7" });
    expect(await variable.properties()).toMatchObject({ "spark.colour": "teal" });
    for (const { name } of [prefixed, variable])
      expect((await serverPod(install, name)).spec.initContainers).toMatchObject([{ name: "merge-spark-defaults" }]);
  });
}

async function storedCode(install: Install, project: string) {
  const { deployment } = JSON.parse(succeeded(await install.attempt(project, ["stack", "export"])).stdout);
  return deployment.resources.flatMap(({ outputs }: any) => outputs?.__provider ?? []) as string[];
}

async function expectStubs(install: Install, project: string) {
  const stubs = await storedCode(install, project);
  expect(new Set(stubs).size).toBe(8);
  expect(stubs.filter((stub) => stub.length >= 2048 || /"\/|\.\.\//.test(stub))).toEqual([]);
}

test.concurrent(
  "a checkout is previewed by the release's preview identity, upgraded, and refreshed and destroyed from new clones",
  async () => {
    const install = newInstall({ hasRealHistory: true });
    await deployInUse(install, RELEASE_1.checkout);
    const log = (await install.runPi()).sparkApplicationId!;
    await expectListed(install, log);

    install.extendJobNamespaces();
    const { impacts, stdout } = await reportAsPreviewer(install);
    expect(impacts).toEqual(["- Restarts the operator. Running jobs are not affected."]);
    expect(stdout).toContain(`historyServers.past names no namespace, and stays in ${install.namespace}`);

    await upgrade(install, ".");
    await expectListed(install, log);
    await expectStubs(install, ".");
    await install.pulumi(await freshClone(), [...REFRESH, "--expect-no-changes"]);
    await install.pulumi(await freshClone(), DESTROY);
    await expectDestroyed(install);
  },
  LIMIT_MS,
);

test.concurrent(
  "a library's program is upgraded, refreshed and destroyed",
  async () => {
    const install = newInstall({ hasRealHistory: true });
    const project = await libraryProject(PROGRAM, RELEASE_1);
    await deployInUse(install, project);
    const log = (await install.runPi()).sparkApplicationId!;
    await expectListed(install, log);

    await installLibrary(project, await todaysLibrary());
    install.extendJobNamespaces();
    expect((await upgrade(install, project)).nextPreview).toContain(
      `past names no namespace, and stays in ${install.namespace}`,
    );
    await expectListed(install, log);
    await expectStubs(install, project);
    await install.pulumi(project, [...REFRESH, "--expect-no-changes"]);
    await install.pulumi(project, DESTROY);
    await expectDestroyed(install);
  },
  LIMIT_MS,
);

test.concurrent(
  "an install without cluster-level rights is upgraded, after its admin has applied the CRDs",
  async () => {
    const install = newInstall();
    Object.assign(install.config.connectServers, PARKED_SERVERS);
    await handToTeam(install);
    await applyCrds(install, RELEASE_1.checkout);
    await deployInUse(install, RELEASE_1.checkout);
    for (const server of Object.keys(PARKED_SERVERS)) await install.job(server).reaches("SUBMITTED");
    await applyCrds(install, ".");
    await upgrade(install, ".");
    await expectRebuiltAtNextStart(install);
  },
  LIMIT_MS,
);

test.concurrent.each([
  [1, RELEASE_1],
  [2, RELEASE_2],
])(
  "a checkout's stack of release %d is destroyed with no `up` before it",
  async (_, release) => {
    const install = newInstall();
    await install.deploy(release.checkout);
    await install.pulumi(await freshClone(), DESTROY);
    await expectDestroyed(install);
  },
  LIMIT_MS,
);

test.concurrent(
  "a library's stack is destroyed with no `up` before it, but only if every path that its state requires is there",
  async () => {
    const install = newInstall();
    const project = await libraryProject(PROGRAM, RELEASE_1);
    await install.deploy(project);
    await installLibrary(project, await todaysLibrary());

    const shim = `${project}/node_modules/pulumi-spark-operator/dist/operator/kubernetes/rollout.js`;
    renameSync(shim, `${shim}.removed`);
    await expect(install.pulumi(project, REFRESH)).rejects.toThrow(/Cannot find module .*kubernetes\/rollout\.js/);
    renameSync(`${shim}.removed`, shim);

    await install.pulumi(project, DESTROY);
    await expectDestroyed(install);
  },
  LIMIT_MS,
);
