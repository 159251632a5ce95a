// The service account and the authentication secret that a job gets without asking.
import { POD, SECRET } from "../../../operator/api/kinds";
import { labelsOf } from "../../../operator/api/labels";
import { parkedSpec, tinySpec } from "../../support/applications";
import { eventsAbout, eventually, kubectl, sandboxClient } from "../../support/cluster";
import { useTrialOperator } from "../../support/trial-operator";

const { namespace, createJob, restart } = useTrialOperator();
const inNamespace = (...args: string[]) => kubectl(...args, `--namespace=${namespace}`);

async function submitted(spec: object) {
  const job = await createJob(spec);
  await eventually(async () => expect(await job.driver()).toBeDefined());
  return job;
}

const accountOf = async (spec: object = {}) =>
  (await (await submitted(parkedSpec(spec))).driver())!.spec!.serviceAccountName;

test("a job that names no account gets the stack's, until default may create pods", async () => {
  expect(await accountOf()).toBe("spark-operator-spark");
  expect(await accountOf({ driver: { serviceAccount: "default" } })).toBe("default");
  expect(await accountOf({ driver: { kubernetesMaster: "local[1]" } })).toBe("default");
  await inNamespace(
    "create",
    "rolebinding",
    "own",
    "--clusterrole=edit",
    `--group=system:serviceaccounts:${namespace}`,
  );
  await eventually(async () => expect(await accountOf()).toBe("default"));
});

test("authentication is on unless the job turns it off", async () => {
  const propertyOf = async (sparkConf = {}) =>
    (await (await submitted(parkedSpec({ sparkConf }))).properties())["spark.authenticate"];
  expect([await propertyOf(), await propertyOf({ "spark.authenticate": "false" })]).toEqual(["true", "false"]);
});

test("a job with values from Secrets authenticates with a file, which no pod's spec shows and which the job owns", async () => {
  await inNamespace("create", "secret", "generic", "keys", "--from-literal=key=value");
  const sparkConfFrom = { "spark.test.key": { name: "keys", key: "key" } };
  const job = await submitted(tinySpec("wc -c </opt/spark/auth-secret/secret", { sparkConfFrom }));
  await job.reaches("COMPLETED");
  const properties = await job.properties();
  expect([properties["spark.authenticate.secret.file"], await job.log()]).toEqual([
    "/opt/spark/auth-secret/secret",
    "64\n",
  ]);

  const client = await sandboxClient();
  const own = async () => (await client.list(SECRET, { namespace })).filter(({ metadata }) => metadata.name !== "keys");
  const [{ data, metadata }] = await own();
  const visible = JSON.stringify([properties, await client.list(POD, { namespace })]);
  for (const value of Object.values(data!)) expect(visible).not.toContain(atob(value));
  expect(metadata.ownerReferences).toMatchObject([{ uid: (await job.read()).metadata.uid }]);
});

test("if a quota refuses that Secret, the job runs with Spark's own secret and gets a warning", async () => {
  await inNamespace("create", "quota", "secrets", "--hard=secrets=0");
  await eventually(async () => expect(await inNamespace("get", "quota")).toContain("2/0"));
  const job = await submitted(parkedSpec({ sparkConfFrom: { "spark.test.key": { name: "keys", key: "key" } } }));
  const properties = await job.properties();
  expect([properties["spark.authenticate"], properties["spark.authenticate.secret.file"]]).toEqual(["true", undefined]);
  await eventually(async () =>
    expect((await eventsAbout(job.name, namespace)).map(({ message }) => message).join()).toContain("exceeded quota"),
  );
});

test("the stack's defaults can turn off the account, the authentication and the read-only warehouse", async () => {
  await inNamespace("delete", "rolebinding", "own");
  const sparkConf = { "spark.authenticate": false, "spark.sql.warehouse.dir": "spark-warehouse" };
  await restart({ applicationDefaults: { all: { sparkConf, driver: { serviceAccount: "default" } } } });
  const job = await submitted(parkedSpec());
  expect((await job.driver())!.spec!.serviceAccountName).toBe("default");
  expect((await job.properties())["spark.authenticate"]).toBe("false");
  const files = await inNamespace("get", "configmaps", `--selector=${labelsOf(job).appName}=${job.name}`, "-oyaml");
  expect(files).toContain("spark-kubernetes-executor");
  expect(files).not.toContain("spark-no-warehouse");
});
