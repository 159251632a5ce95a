import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { kubectl } from "../../support/cluster";
import { applyExample, deleteExample, objectsOfExample, printed } from "../../support/examples";
import { serveMavenPackages } from "../../support/maven";
import { startS3 } from "../../support/s3";
import { READ, recipe, runSql, WRITE } from "../../support/tables";
import { useTrialOperator } from "../../support/trial-operator";

const TABLE = "lake/warehouse/shop/stock";

const operator = useTrialOperator();
let maven: Awaited<ReturnType<typeof serveMavenPackages>>;
let s3: Awaited<ReturnType<typeof startS3>>;

/** The example's packages. The connector depends on the sandbox's modules of the AWS SDK, in place of its bundle. */
function packages() {
  const [iceberg, connector] = objectsOfExample("iceberg").at(-1).spec.deps.packages;
  const root = process.env.S3A_JARS!;
  const jars = readdirSync(root, { recursive: true, encoding: "utf8" }).filter((it) => it.endsWith(".jar"));
  const connectorJar = `connector/hadoop-aws-${connector.split(":")[2]}.jar`;
  const dependencies = jars
    .filter((it) => it !== connectorJar)
    .map((it) => ({ coordinates: `test.sandbox:${basename(it, ".jar")}:0`, jar: join(root, it) }));
  return [
    { coordinates: iceberg, jar: process.env.ICEBERG_JAR! },
    { coordinates: connector, jar: join(root, connectorJar), dependencies },
  ];
}

beforeAll(async () => {
  maven = await serveMavenPackages(...packages());
  s3 = await startS3("lake");
  const keys = [`--from-literal=id=${s3.accessKey}`, `--from-literal=key=${s3.secretKey}`];
  for (const namespace of ["default", operator.namespace])
    await kubectl("create", "secret", "generic", "lake-keys", `--namespace=${namespace}`, ...keys);
});

afterAll(async () => {
  await deleteExample("iceberg");
  await kubectl("delete", "secret", "lake-keys", "--ignore-not-found");
  maven?.stop();
  await s3?.stop();
});

test("the Iceberg example merges into a table on S3, and reads two of its versions", async () => {
  const job = await applyExample("iceberg", (spec) => {
    spec.hadoopConf["fs.s3a.endpoint"] = `http://${s3.endpoints}`;
    // Stands in for the public repositories.
    spec.driver.env = [{ name: "DEFAULT_ARTIFACT_REPOSITORY", value: maven.url }];
  });
  await job.reaches("COMPLETED", 540);
  expect(await printed(job, "stock at ")).toEqual([
    "before_delivery: {'apples': 3, 'pears': 5}",
    "main: {'apples': 3, 'pears': 7, 'plums': 4}",
  ]);

  const version = await s3.get(`${TABLE}/metadata/version-hint.text`);
  const { snapshots } = JSON.parse(await s3.get(`${TABLE}/metadata/v${version}.metadata.json`));
  expect(snapshots.map(({ summary }: any) => summary["total-records"])).toEqual(["2", "3"]);
}, 600_000);

test("with the recipe for Iceberg, a job reads the rows that an earlier job wrote", async () => {
  const { all } = recipe("Iceberg on S3")[0]["spark-operator:applicationDefaults"];
  all.hadoopConf["fs.s3a.endpoint"] = `http://${s3.endpoints}`;
  all.env = [{ name: "DEFAULT_ARTIFACT_REPOSITORY", value: maven.url }];
  await operator.restart({ applicationDefaults: { all } });
  expect(await runSql(operator, WRITE)).toMatchObject({ code: 0 });
  expect(await runSql(operator, READ)).toMatchObject({ code: 0, stdout: expect.stringContaining("sum 6 of 3") });
  const { snapshots } = JSON.parse(await s3.get("lake/warehouse/numbers/metadata/v1.metadata.json"));
  expect(snapshots).toMatchObject([{ summary: { "total-records": "3" } }]);
}, 900_000);
