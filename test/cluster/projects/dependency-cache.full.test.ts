// What becomes of the cache's entries of dependencies, with drivers that run Python and no JVM.
import { readFileSync, rmSync } from "node:fs";
import { basename } from "node:path";
import { configMapContent, readCode } from "../../../components/code/read-code";
import { codeConfigMapName } from "../../../components/code/spec-with-code";
import { CONFIG_MAP, VOLUME_CLAIM } from "../../../operator/api/kinds";
import { eventually, kubectl, sandboxClient, unique } from "../../support/cluster";
import { entriesIn, readyEntry } from "../../support/fast-start";
import { writeFiles } from "../../support/files";
import { makeWheel, servePackageIndex, type PackageIndex } from "../../support/package-index";
import { importing } from "../../support/requirements";
import { useTrialOperator } from "../../support/trial-operator";

const operator = useTrialOperator();
const { namespace, groupPrefix } = operator;
const entries = async () => entriesIn(await sandboxClient(groupPrefix), namespace);
const configure = (dependencies = {}) =>
  operator.restart({ packages: { index: index.url }, fastStart: { dependencies } });
let index: PackageIndex;

beforeAll(async () => void (index = await servePackageIndex()));
beforeEach(() => configure());
// A finished pod keeps the claim that it names, which would count towards the next test's limit.
afterEach(async () => {
  for (const kinds of ["configmaps,pods", "persistentvolumeclaims"])
    await kubectl("delete", kinds, `--namespace=${namespace}`, "--all");
});
afterAll(() => index.stop());

/** Adds a package of its own to the index, so that each test has a key of its own. */
async function publish(version = "1.0", name = unique("lib").replace("-", "_")) {
  index.add(await makeWheel({ name, version }));
  return name;
}

async function complete(spec: object) {
  const job = await operator.createJob(spec);
  const status = await job.reaches("COMPLETED");
  return { job, status, reason: status.dependencies!.cache!.reason, version: /version (.*)/.exec(await job.log())![1] };
}

async function cached(spec: object) {
  const { job, status } = await complete(spec);
  await job.delete();
  return readyEntry(await sandboxClient(groupPrefix), namespace, status);
}

const directoryOf = async ({ volume }: { volume?: string }) =>
  kubectl("get", "persistentvolume", volume!, "--output=jsonpath={.spec.hostPath.path}");

test("an entry with an unpinned version expires, and one with exact versions does not", async () => {
  const name = await publish();
  const [unpinned, pinned] = [importing(name, [name]), importing(name, [`${name}==1.0`])];
  const entry = await cached(unpinned);
  await cached(pinned);
  await publish("1.1", name);
  expect(await complete(unpinned)).toMatchObject({ reason: "Used", version: "1.0" });

  await configure({ maxUnpinnedDays: 0.0001 });
  await eventually(async () => expect((await entries()).map(({ key }) => key)).not.toContain(entry.key));
  expect(await complete(unpinned)).toMatchObject({ reason: "NotReady", version: "1.1" });
  expect(await complete(pinned)).toMatchObject({ reason: "Used", version: "1.0" });
});

test("a damaged entry costs a job nothing, and is replaced", async () => {
  const name = await publish();
  const spec = importing(name, [name]);
  const entry = await cached(spec);
  rmSync(`${await directoryOf(entry)}/python.tar`);
  expect(await complete(spec)).toMatchObject({ reason: "Missing", version: "1.0" });
  await eventually(async () =>
    expect(await entries()).toContainEqual(expect.objectContaining({ key: entry.key, number: 2, phase: "Ready" })),
  );
  expect(await complete(spec)).toMatchObject({ reason: "Used" });
});

test("a driver that cannot mount its entry starts without it, and uses up no retry", async () => {
  const name = await publish();
  const spec = importing(name, [name]);
  const entry = await cached(spec);
  const client = await sandboxClient();
  const claim = { namespace, name: entry.metadata.name };
  await client.delete(VOLUME_CLAIM, claim);
  await eventually(async () => expect(await client.get(VOLUME_CLAIM, claim)).toBeUndefined());
  const status = { executionAttempts: 1, submissionAttempts: 1 };
  expect(await complete(spec)).toMatchObject({ reason: "VolumeUnavailable", version: "1.0", status });
  expect(await entries()).toMatchObject([{ phase: "Failed", detail: "pods could not mount its volume" }]);
});

test("a namespace has no more entries than its limit, and the job beyond it runs", async () => {
  await configure({ maxPerNamespace: 1 });
  const [first, second] = [await publish(), await publish()];
  await cached(importing(first, [first]));
  await complete(importing(second, [second]));
  expect(await complete(importing(second, [second]))).toMatchObject({ reason: "LimitReached", version: "1.0" });
  expect(await entries()).toHaveLength(1);
});

test("a wheel and a constraint in the code are cached with that code", async () => {
  const name = await publish();
  await publish("2.0", name);
  const wheel = await makeWheel({ name: "own", version: "1.0", requires: [name] });
  const withConstraint = async (version: string) => {
    const files = { [`wheels/${basename(wheel)}`]: readFileSync(wheel), "constraints.txt": `${name}==${version}\n` };
    const code = readCode(writeFiles(files), "code");
    const codeConfigMap = codeConfigMapName("SparkApplication", unique("job"), code);
    const metadata = { namespace, name: codeConfigMap };
    await (await sandboxClient()).create(CONFIG_MAP, { metadata, ...configMapContent(code) });
    return importing(name, ["--find-links wheels", "-c constraints.txt", "own"], { codeConfigMap });
  };
  await cached(await withConstraint("1.0"));
  expect(await complete(await withConstraint("1.0"))).toMatchObject({ reason: "Used", version: "1.0" });
  expect(await complete(await withConstraint("2.0"))).toMatchObject({ reason: "NotReady", version: "2.0" });
});
