import { SPARK_CONNECT } from "../../../operator/api/spark-connect/kind";
import { example, Job } from "../../support/applications";
import { eventually, kubectl, run, sandboxClient, succeeded, unique } from "../../support/cluster";

const ref = { namespace: "default", name: unique("connect") };
const job = new Job(ref.name);

const QUERY = `
import sys
from pyspark.sql import SparkSession
print(SparkSession.builder.remote(sys.argv[1]).getOrCreate().range(101).selectExpr("sum(id)").first()[0])
`;

const query = async (url: string) =>
  succeeded(await run(process.env.CONNECT_PYTHON!, ["-c", QUERY, url.replace(".svc:", ".svc.cluster.local:")])).stdout;

const reaches = (state: string) =>
  eventually(async () => {
    const { status } = (await (await sandboxClient()).get(SPARK_CONNECT, ref))!;
    expect(status).toMatchObject({ state });
    return status!;
  }, 240);

beforeAll(async () =>
  (await sandboxClient()).create(SPARK_CONNECT, { metadata: ref, spec: example("connect").spec } as any),
);
afterAll(async () => (await sandboxClient()).delete(SPARK_CONNECT, ref));

test("pyspark-client runs a query, and the server has a UI and an event log", async () => {
  const { url, webUIAddress } = await reaches("Ready");
  expect(await query(url!)).toBe("5050\n");
  expect(await reaches("Ready")).toMatchObject({
    executors: { running: 1 },
    server: { podName: `${ref.name}-server` },
  });
  expect(await (await fetch(`${webUIAddress}/api/v1/applications`)).json()).toMatchObject([{ name: ref.name }]);
  expect((await job.properties())["spark.eventLog.enabled"]).toBe("true");
});

test("and again after the server's pod is deleted", async () => {
  await kubectl("delete", "pod", `${ref.name}-server`);
  await reaches("NotReady");
  expect(await query((await reaches("Ready")).url!)).toBe("5050\n");
});

test("a change to its spec replaces the pod, and deleting it leaves nothing", async () => {
  const client = await sandboxClient();
  const spec = { server: { template: { spec: { schedulerName: "nobody" } } } };
  await client.mergePatch(SPARK_CONNECT, ref, { spec });
  const scheduler = () => kubectl("get", "pod", `${ref.name}-server`, "--output=jsonpath={.spec.schedulerName}");
  await eventually(async () => expect(await scheduler()).toBe("nobody"));
  await client.delete(SPARK_CONNECT, ref);
  await eventually(async () => expect(await kubectl("get", "all,sparkapp", "--output=name")).not.toContain(ref.name));
});
