import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Job } from "../../support/applications";
import { kubectl } from "../../support/cluster";
import { applyExample, deleteExample, printed } from "../../support/examples";
import { buildWordCount } from "../../support/java";
import { serveMavenPackage } from "../../support/maven";

const PACKAGE = "test.sandbox:greeting:1.0";
const directory = mkdtempSync(join(process.env.SANDBOX_RUN_DIR!, "java-"));

let maven: Awaited<ReturnType<typeof serveMavenPackage>>;
let job: Job;

beforeAll(async () => {
  maven = await serveMavenPackage(PACKAGE);
  const settings = `<ivysettings>
    <settings defaultResolver="mirror"/>
    <resolvers><ibiblio name="mirror" m2compatible="true" root="${maven.url}"/></resolvers>
  </ivysettings>`;
  const files = [`--from-file=${await buildWordCount(directory)}`, `--from-literal=ivysettings.xml=${settings}`];
  await kubectl("create", "configmap", "word-count-jar", ...files);
  // The package rides along, which saves a job of its own.
  job = await applyExample("java", (spec) => {
    spec.deps = { packages: [PACKAGE] };
    spec.sparkConf["spark.jars.ivySettings"] = "/job/ivysettings.xml";
  });
  await job.reaches("COMPLETED");
});

afterAll(async () => {
  maven?.stop();
  rmSync(directory, { recursive: true });
  await deleteExample("java");
  await kubectl("delete", "configmap", "word-count-jar", "--ignore-not-found");
});

test("the Java example counts the words in its arguments", async () => {
  expect((await printed(job, "counted ")).sort()).toEqual(["be: 2", "not: 1", "or: 1", "to: 2"]);
});

test("a package is resolved with the job's Ivy settings, although the image has no home directory", async () => {
  expect(await job.log()).toContain("found test.sandbox#greeting;1.0 in mirror");
});
