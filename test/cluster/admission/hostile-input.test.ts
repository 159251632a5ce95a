import fc from "fast-check";
import { request } from "node:https";
import { text } from "node:stream/consumers";
import { ADMITTED_KINDS } from "../../../operator/api/install/served-kinds";
import { POD } from "../../../operator/api/kinds";
import { SPARK_APPLICATION } from "../../../operator/api/spark-application/kind";
import { example, Job, tinySpec } from "../../support/applications";
import { sandboxClient } from "../../support/cluster";

const operatorPod = async () =>
  (
    await (
      await sandboxClient()
    ).list(POD, { namespace: "spark-operator", labelSelector: "app.kubernetes.io/name=spark-operator" })
  ).find(({ metadata }) => !metadata.deletionTimestamp)!;

let before: any;
beforeAll(async () => (before = await operatorPod()));
afterAll(Job.deleteAll);

/** Straight to the pod, as the API server would let little of this through. */
function post(path: string, body: string) {
  return new Promise<{ code: number; answer: string }>((resolve, reject) => {
    const options = { host: before.status.podIP, port: 9443, path, method: "POST", rejectUnauthorized: false };
    request(options, async (response) => resolve({ code: response.statusCode!, answer: await text(response) }))
      .on("error", reject)
      .end(body);
  });
}

const reviewOf = (object: string) => `{"request":{"uid":"1","namespace":"default","object":${object}}}`;
const withSpec = (spec: string) => reviewOf(`{"metadata":{"name":"trial"},"spec":${spec}}`);

test("any request gets a verdict or a 400", async () => {
  const paths = ADMITTED_KINDS.flatMap(({ plural }) => [`/default/${plural}`, `/validate/${plural}`]);
  const fields = Object.keys((SPARK_APPLICATION.spec as any).shape);
  const corrupted = fc.dictionary(fc.constantFrom(...fields), fc.jsonValue(), { maxKeys: 2 });
  const bodies = fc.oneof(
    fc.string(),
    fc.json(),
    fc.json().map(reviewOf),
    fc.json().map(withSpec),
    corrupted.map((changes) => withSpec(JSON.stringify({ ...example("pi").spec, ...changes }))),
  );
  const property = fc.asyncProperty(fc.constantFrom(...paths, "/default/pods"), bodies, async (path, body) => {
    expect([200, 400]).toContain((await post(path, body)).code);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test("oversized requests are refused, many at once, and the same pod then runs a job", async () => {
  const repeated = (item: string, count: number) => `[${Array(count).fill(item).join()}]`;
  const bodies = [
    `{"arguments":${repeated("{}", 2_000_000)}}`,
    `{"arguments":${repeated("1", 3_000_000)}}`,
    `{"arguments":${repeated("[]", 19_000)}}`,
    `{"image":"${"x".repeat(6_000_000)}"}`,
    `{"image":"${"x".repeat(8_000_000)}"}`,
    `{"driver":{"affinity":${'{"a":'.repeat(50_000)}1${"}".repeat(50_000)}}}`,
  ].map(withSpec);
  const answers = await Promise.all(
    [1, 2, 3, 4].flatMap(() => bodies.map((body) => post("/validate/sparkapplications", body))),
  );
  expect(
    answers.filter(({ code, answer }) => ![413, 429].includes(code) && !answer.includes('"allowed":false')),
  ).toEqual([]);

  await (await Job.create(tinySpec("true"))).reaches("COMPLETED");
  expect((await operatorPod()).status!.containerStatuses).toEqual(before.status.containerStatuses);
});
