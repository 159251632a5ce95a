// Today's code on the state that release 1 stored, and a destroy straight from each release's state. The upgrade from the
// latest release is in upgrade.apart.test.ts. The scenarios share nothing, and mostly wait, so they run at once.
import { SPARK_CONNECT } from "../../../operator/api/spark-connect/kind";
import { eventually, sandboxClient } from "../../support/cluster";
import {
  freshClone,
  installLibrary,
  libraryProject,
  packLibrary,
  RELEASE_1,
  RELEASE_2,
  type Library,
} from "../../support/projects";
import { DESTROY, Install, REFRESH, TINY_CONNECT, UP } from "../../support/upgrade";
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
  const prefixed = install.job("prefixed");
  const variable = install.job("variable");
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

const codeIn = (resources: any[]) => resources.flatMap(({ outputs }) => outputs?.__provider ?? []) as string[];

/** Runs the migration, checks that it changes nothing in the state but providers' code, and returns that code. */
async function migrate(install: Install, project: string) {
  const withoutCode = (resources: any[]) =>
    JSON.parse(JSON.stringify(resources, (key, value) => (["__provider", "ciphertext"].includes(key) ? "" : value)));
  const before = await install.state(project);
  expect(await install.migrate(project)).toContain(`code of ${codeIn(before).length} resources`);
  const after = await install.state(project);
  expect(withoutCode(after)).toEqual(withoutCode(before));
  return codeIn(after);
}

/** Migrates and upgrades. A real history server restarts, because its start script has changed since release 1. */
async function migrateAndUpgrade(install: Install, project: string, review = async () => {}) {
  const migrated = await migrate(install, project);
  await review();
  const result = await upgrade(install, project);
  const stubs = codeIn(await install.state(project));
  expect(stubs).toEqual(expect.arrayContaining(migrated));
  expect(stubs.filter((stub) => stub.length >= 2048 || /"\/|\.\.\//.test(stub))).toEqual([]);
  return result;
}

test.concurrent(
  "a checkout is previewed by the release's preview identity, upgraded, and refreshed and destroyed from new clones",
  async () => {
    const install = newInstall({ hasRealHistory: true });
    await deployInUse(install, RELEASE_1.checkout);
    const log = (await install.runPi()).sparkApplicationId!;
    await expectListed(install, log);

    install.extendJobNamespaces();
    await migrateAndUpgrade(install, ".", async () => {
      const { disruptions, stdout } = await reportAsPreviewer(install);
      expect(disruptions).toEqual([
        expect.stringMatching(/^- Restarts the history server .*past/),
        "- Restarts the operator. Running jobs are not affected.",
      ]);
      expect(stdout).toContain(`historyServers.past names no namespace, and stays in ${install.namespace}`);
    });
    await expectListed(install, log);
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
    expect((await migrateAndUpgrade(install, project)).nextPreview).toContain(
      `past names no namespace, and stays in ${install.namespace}`,
    );
    await expectListed(install, log);
    expect(await install.migrate(project)).toContain("needs no migration");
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
    await migrateAndUpgrade(install, ".");
    await expectRebuiltAtNextStart(install);
  },
  LIMIT_MS,
);

test.concurrent(
  "without the migration a library's stack fails and changes nothing; with it, `up` deletes, replaces and repairs",
  async () => {
    const install = newInstall();
    const project = await libraryProject(PROGRAM, RELEASE_1);
    await install.deploy(project);
    await installLibrary(project, await todaysLibrary());
    await install.job("finished").delete();
    await eventually(async () => expect(await install.job("finished").objects()).toEqual([]));
    install.config.setupJobs = {};
    install.config.historyServers.past.name = "renamed";

    const before = await install.objects();
    await expect(install.pulumi(project, UP)).rejects.toThrow("Cannot find module 'pulumi-spark-operator/dist/");
    expect(await install.report(project)).toMatchObject({
      code: 1,
      output: expect.stringContaining(`spark-operator migrate --stack ${install.name}`),
    });
    expect(await install.objects()).toEqual(before);

    await migrate(install, project);
    await install.pulumi(project, UP);
    await install.job("finished").reaches("COMPLETED");
    expect(await install.kubectl("get", "deployments,jobs", "--output=name")).toBe("deployment.apps/renamed-default\n");
  },
  LIMIT_MS,
);

const newProjects = {
  checkout: async (install: Install, release: Library) => {
    await install.deploy(release.checkout);
    return freshClone();
  },
  library: async (install: Install, release: Library) => {
    const project = await libraryProject(PROGRAM, release);
    await install.deploy(project);
    await installLibrary(project, await todaysLibrary());
    return project;
  },
};

test.concurrent.each([
  ["checkout", 1],
  ["library", 1],
  ["checkout", 2],
  ["library", 2],
] as const)(
  "a %s's stack of release %d is destroyed with no `up` before it",
  async (form, release) => {
    const install = newInstall();
    const project = await newProjects[form](install, release === 1 ? RELEASE_1 : RELEASE_2);
    if (release === 1) await migrate(install, project);
    await install.pulumi(project, DESTROY);
    await expectDestroyed(install);
  },
  LIMIT_MS,
);
