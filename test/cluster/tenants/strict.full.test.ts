// Plain Kubernetes with the restricted standard and a quota, where no one assigns user IDs.
import { once } from "node:events";
import { createReadStream, globSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { SPARK_HISTORY_SERVER } from "../../../operator/api/history-server/kind";
import { SERVICE_ACCOUNT } from "../../../operator/api/kinds";
import { mergeTrees } from "../../../operator/api/tree";
import { example, Job } from "../../support/applications";
import { eventually, installCrds, kubectl, removeClusterObjects, sandboxClient, unique } from "../../support/cluster";
import { startOperator } from "../../support/local-operator";
import { startS3 } from "../../support/s3";
import { createStrictNamespace, SERVER_RESOURCES, STRICT_DEFAULTS } from "../../support/strict";

const groupPrefix = unique("trial");
const OTHER_USER = { runAsUser: 4321, runAsGroup: 4321 };
let operator: ReturnType<typeof startOperator>;

beforeAll(async () => {
  await installCrds(groupPrefix);
  operator = startOperator({
    crds: { groupPrefix },
    jobNamespaces: { selector: { matchLabels: { strict: groupPrefix } } },
    applicationDefaults: { all: STRICT_DEFAULTS },
  });
});

afterEach(() => kubectl("delete", "namespace", `--selector=strict=${groupPrefix}`, "--wait=false"));

afterAll(async () => {
  await operator.stop();
  await removeClusterObjects(groupPrefix);
});

/** Returns a new namespace with a history server that is collecting its logs. */
async function namespaceWith(server: object) {
  const [namespace, client] = [unique("strict"), await sandboxClient(groupPrefix)];
  await createStrictNamespace(namespace, { strict: groupPrefix });
  const base = {
    image: { repository: "localhost/spark", tag: "4.1.2" },
    sparkHistory: { config: { resources: SERVER_RESOURCES, eventLog: { enabled: true } } },
  };
  const metadata = { namespace, name: "past" };
  await client.create(SPARK_HISTORY_SERVER, { metadata, spec: mergeTrees(base, server) } as any);
  await eventually(async () => {
    expect(await client.get(SERVICE_ACCOUNT, { namespace, name: "spark-operator-spark" })).toBeDefined();
    expect((await client.get(SPARK_HISTORY_SERVER, metadata))!.status).toHaveProperty("preparedDirectory");
  }, 300);
  return namespace;
}

async function expectHistoryPage(namespace: string, changes: object) {
  const job = await Job.create(mergeTrees(example("pi").spec, changes), { namespace, groupPrefix });
  const { sparkApplicationId: id } = await job.reaches("COMPLETED", 600);
  const page = `/api/v1/namespaces/${namespace}/services/past-default:http/proxy/history/${id}/jobs/`;
  await eventually(async () => expect(await kubectl("get", "--raw", page)).toContain("Completed Jobs"));
}

test("a job of another user and group gets a page from a server whose entry point resets SPARK_CONF_DIR", async () => {
  const command = ["bash", "-c", 'SPARK_CONF_DIR=/absent; exec "$@"', "entrypoint"];
  const podOverride = { spec: { containers: [{ name: "spark-history", command }] } };
  const namespace = await namespaceWith({ sparkHistory: { podOverride } });
  // The executor names no user, and so shows that a plain pod passes.
  await expectHistoryPage(namespace, { driver: { podSecurityContext: OTHER_USER } });
}, 900_000);

test("a driver and a server without a passwd entry download their jars, and share logs in a bucket", async () => {
  const paths = globSync(`${process.env.S3A_JARS}/*/*.jar`);
  const jars = createServer(({ url }, response) => createReadStream(paths[parseInt(url!.slice(1))]).pipe(response));
  await once(jars.listen(0, "10.244.0.1"), "listening");
  const s3 = await startS3("logs");
  try {
    const { endpoints, accessKey, secretKey } = s3;
    const urls = paths.map((_, index) => `http://10.244.0.1:${(jars.address() as AddressInfo).port}/${index}.jar`);
    const inline = { bucket: "logs", endpoints, accessKey, secretKey, pathStyle: true };
    const namespace = await namespaceWith({
      clusterConfig: { s3Bucket: { inline }, extraJars: { urls } },
      sparkHistory: {
        podOverride: { spec: { securityContext: OTHER_USER } },
        config: { eventLog: { mountMode: "s3" } },
      },
    });
    await expectHistoryPage(namespace, { driver: { securityContext: OTHER_USER } });
  } finally {
    jars.close();
    await s3.stop();
  }
}, 900_000);
