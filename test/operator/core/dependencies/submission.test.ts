import { packageSourcesSchema } from "../../../../operator/api/install/packages";
import { parseInput } from "../../../../operator/api/invalid-input";
import { parseInstalled } from "../../../../operator/api/spark-application/dependencies";
import { withStackDefaults } from "../../../../operator/core/application";
import { dependenciesRecipe } from "../../../../operator/core/dependencies";
import { customisePod } from "../../../../operator/core/pods";
import { installerFilesIn } from "../../../../operator/core/submission";
import { settingsFor } from "../../../support/config";
import { application, problems, submit } from "../submission/support";

const needing = (...requirements: string[]) => ({ deps: { requirements } });
const PANDAS = needing("pandas==2.3.3");
const MAVEN = { deps: { packages: ["org.example:lib:1.0"] } };
const CODE = { codeConfigMap: "pi-code-0123456789" };
const SOURCES = { index: "https://index.example/simple", mavenMirror: "https://maven.example", secret: "packages" };

const cold = (spec: object, more = {}) => submit(spec, { cacheOffer: () => ({ reason: "NotReady" }), ...more } as any);
const warm = (spec: object) => submit(spec, { cacheOffer: () => ({ reason: "Mounted", entry: "entry" }) } as any);
const installerOf = ({ pod }) => pod.spec.initContainers?.find(({ name }) => name === "install-dependencies");
const keyOf = (spec: object, more = {}) => cold(spec, more).dependencies.cache.key;
const recipeOf = ({ pod, configMaps }) => dependenciesRecipe(pod.spec, installerFilesIn(configMaps[0]));
const variable = (name: string, value: string) => ({ driver: { env: [{ name, value }] } });

describe("a job with requirements", () => {
  test("finds them after its code and before its own PYTHONPATH, in both roles", () => {
    const sparkConf = { "spark.executorEnv.PYTHONPATH": "/own" };
    const { env, conf } = submit({ ...PANDAS, ...CODE, ...variable("PYTHONPATH", "/own"), sparkConf });
    expect(env.PYTHONPATH).toMatch(/^\/opt\/spark\/code.*:\/opt\/dependencies\/installed\/python:\$\(PYTHONPATH\)$/);
    expect(conf["spark.executorEnv.PYTHONPATH"]).toMatch(/^\/opt\/spark\/code.*\/python-requirements:\/own$/);
  });

  test("keeps its executors' path when the webhook customises them again", () => {
    const spec = { ...PANDAS, executor: { env: [{ name: "PYTHONPATH", value: "/own" }] } };
    const { template } = submit(spec);
    expect(customisePod(template, application(spec) as any, "executor")).toEqual(template);
  });

  test("keeps its own archives and working directory", () => {
    const template = { spec: { containers: [{ name: "spark-kubernetes-executor", workingDir: "/scratch" }] } };
    const { conf, executor } = submit({
      deps: { ...PANDAS.deps, archives: ["s3a://b/a.zip"] },
      executor: { template },
    });
    expect(conf["spark.archives"]).toMatch(/^s3a:\/\/b\/a.zip,file:.*#python-requirements$/);
    expect(executor.workingDir).toBe("/scratch");
    expect(executor.env).toContainEqual({ name: "PYTHONPATH", value: "/scratch/python-requirements" });
  });

  test("keeps its own Java options, and any SPARK_SUBMIT_OPTS of its image or envFrom", () => {
    const { conf, env } = submit({ ...PANDAS, sparkConf: { "spark.driver.defaultJavaOptions": "-Da=b" } });
    expect(conf["spark.driver.defaultJavaOptions"]).toMatch(/^-Dspark.archives=\S+ -Da=b$/);
    expect(env.SPARK_SUBMIT_OPTS).toBeUndefined();
  });

  test("gives the stack's credentials to the installer alone", () => {
    const submission = submit(PANDAS, { packageSources: SOURCES } as any);
    expect(JSON.stringify(installerOf(submission))).toContain('"name":"packages","key":"password"');
    expect(JSON.stringify([submission.driver, submission.template])).not.toContain("password");
    expect(submission.dependencies.requested).toBe("pandas from https://index.example/simple");
  });

  test.each<[object, RegExp]>([
    [needing("--index-url https://me:hunter2@index.example/simple"), /index.example.* has a credential in the clear/],
    [needing("lib @ git+https://hunter2@git.example/lib.git"), /git.example.* has a credential in the clear/],
    [needing("https://files.example/lib.whl?token=hunter2"), /files.example.* has a credential in the clear/],
    ...["tabulate=0.9", "tabulate[a] => 0.9", "tabulate 0.9"].map((line): [object, RegExp] => [
      needing(line),
      /write one such as ==/,
    ]),
    [needing("-r base.txt"), /"-r base.txt" has a relative path, but the job has no code/],
    [{ ...PANDAS, sparkVersion: "3.0.1" }, /needs Spark 3.1/],
  ])("is refused for %j", (spec, message) => {
    expect(problems(spec)).toEqual([expect.stringMatching(message)]);
    expect(problems(spec)[0]).not.toContain("hunter2");
  });

  test.each([
    "-i https://me:${TOKEN}@index.example",
    "-i https://${TOKEN}@index.example",
    "git+ssh://git@git.example/a",
  ])("may have the line %s", (line) => expect(problems(needing(line))).toEqual([]));
});

describe("Maven packages", () => {
  test("are left to Spark, unless there is a mirror or an entry", () => {
    const runs = [submit(MAVEN), cold(MAVEN), warm(MAVEN), submit(MAVEN, { packageSources: SOURCES } as any)];
    expect(runs.map((each) => installerOf(each) !== undefined)).toEqual([false, false, true, true]);
  });

  test("give the same properties whether or not the cache has them", () =>
    expect(warm(MAVEN).configMaps[0].data["spark.properties"]).toBe(
      cold(MAVEN).configMaps[0].data["spark.properties"],
    ));

  test.each([
    { sparkConf: { "spark.jars.ivy": "/mnt/ivy" } },
    { sparkConf: { "spark.jars.ivySettings": "/etc/ivy.xml" } },
    { sparkConf: { "spark.driver.extraClassPath": "/tmp/.ivy2/jars/*" } },
    { sparkConf: { "spark.jars.repositories": "https://me:secret@maven.example" } },
    { sparkConfFrom: { "spark.jars.repositories": { name: "maven", key: "url" } } },
  ])("are not cached for a job with %j", (own) => expect(warm({ ...MAVEN, ...own }).dependencies).toBeUndefined());
});

describe("the cache's key", () => {
  test("is shared by jobs that differ in what pip does not see", () => {
    const other = { ...needing("# Pinned", "pandas==2.3.3 "), ...CODE, ...variable("DAY", "2"), arguments: ["a"] };
    expect(keyOf(other, { metadata: { name: "other" } })).toBe(keyOf(PANDAS));
  });

  test("differs with whatever changes the result", () => {
    const wheel = needing("./lib-1-py3-none-any.whl");
    const keys = [
      ...[PANDAS, needing("pandas==2.3.2"), { ...PANDAS, image: "other" }, { deps: { ...PANDAS.deps, ...MAVEN.deps } }],
      { ...PANDAS, nodeSelector: { "kubernetes.io/arch": "arm64" } },
      { ...PANDAS, ...variable("PIP_INDEX_URL", "https://own.example") },
      { ...PANDAS, driver: { envFrom: [{ secretRef: { name: "pip" } }] } },
      { ...PANDAS, sparkConf: { "spark.pyspark.python": "python3.12" } },
      ...[CODE, { codeConfigMap: "pi-code-9876543210" }].map((code) => ({ ...wheel, ...code })),
    ].map((spec) => keyOf(spec));
    keys.push(keyOf(PANDAS, { packageSources: SOURCES }));
    expect(new Set(keys.filter(Boolean)).size).toBe(11);
  });

  test.each<[string, object]>([
    ["OptedOut", { ...PANDAS, fastStart: false }],
    ["NotCacheable", needing("--find-links /mnt/wheels", "pandas")],
    ["NotCacheable", { ...PANDAS, ...variable("PIP_CONFIG_FILE", "/mnt/pip.conf") }],
    ["NotCacheable", { ...PANDAS, driver: { configMaps: [{ name: "pip", path: "/etc/xdg/pip" }] } }],
    ["NotCacheable", { ...needing("-r base.txt"), codeConfigMap: "made-by-hand" }],
  ])("is withheld as %s for %j", (reason, spec) => {
    const submission = warm(spec);
    expect(submission.dependencies.cache.reason).toBe(reason);
    expect(submission.pod.spec.volumes.map(({ name }) => name)).not.toContain("spark-dependencies-cache");
  });
});

describe("the cache's Job", () => {
  test("gets the variables that pip reads, and no other", () => {
    const secret = (name: string) => ({ name, valueFrom: { secretKeyRef: { name: "own", key: name } } });
    const env = [secret("DB"), secret("TOKEN"), secret("HOST"), { name: "https_proxy", value: "http://$(HOST)" }];
    const { container } = recipeOf(cold({ ...needing("-i https://${TOKEN}@i.example", "a"), driver: { env } })).filler(
      "e",
    );
    const names = container.env!.map(({ name }) => name).filter((name) => !name.startsWith("DEPENDENCIES_"));
    expect(names).toEqual(["TOKEN", "HOST", "https_proxy"]);
  });

  test.each<[object, boolean]>([
    [{ deps: { ...PANDAS.deps, ...MAVEN.deps } }, false],
    [needing("pandas==2.3.3", "pyarrow"), true],
    [{ deps: { packages: ["org.example:lib:1.0-SNAPSHOT"] } }, true],
    [{ deps: { packages: ["org.example:lib:1.+"] } }, true],
  ])("for %j makes an entry that expires: %s", (spec, expires) =>
    expect(recipeOf(cold(spec)).isUnpinned).toBe(expires),
  );
});

test("default requirements go to Python programs, whose own replace them by name", () => {
  const settings = settingsFor({ applicationDefaults: { all: needing("Pandas==2.0", "pyarrow") } });
  const effective = (spec: object) => withStackDefaults(application(spec) as any, settings).spec.deps?.requirements;
  expect(effective({})).toEqual(["Pandas==2.0", "pyarrow"]);
  expect(effective(PANDAS)).toEqual(["pyarrow", "pandas==2.3.3"]);
  expect(effective({ type: "Scala", mainApplicationFile: "local:///app.jar" })).toBeUndefined();
});

test("only names and versions are taken from the installer's last lines", () =>
  expect(parseInstalled("Dependencies: Stale\nResolved: a==1.0+cpu https://x:y@z org.example:lib:1.0\n")).toEqual({
    verdict: "Stale",
    resolved: ["a==1.0+cpu", "org.example:lib:1.0"],
  }));

test.each<[object, RegExp]>([
  [{ index: "https://hunter2@index.example" }, /^packages.index has a user name.*packages.secret$/],
  [{ mavenMirror: "maven.example" }, /^packages.mavenMirror: "maven.example" is not a URL: write https/],
  [{ ca: "certs/ca.pem" }, /^packages.ca: "certs\/ca.pem" is not a certificate: paste/],
  [{ ca: "-----BEGIN PRIVATE KEY-----\nhunter2\n-----END PRIVATE KEY-----" }, /^packages.ca.* holds a private key/],
  [{ secret: "packages" }, /^packages.secret .*set packages.index or packages.mavenMirror$/],
])("the stack's %j is refused with a remedy", (sources, message) => {
  const parse = () => parseInput(packageSourcesSchema, sources, { root: "packages" });
  expect(parse).toThrow(message);
  expect(parse).not.toThrow("hunter2");
});
