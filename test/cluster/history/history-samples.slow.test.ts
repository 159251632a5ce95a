import { eventually, kubectl, run, succeeded } from "../../support/cluster";
import { HISTORY_SERVERS, serverReaches } from "../../support/history";
import { describeWithSamples, sampleDocuments } from "../../support/samples";

const ref = { namespace: "default", name: "sparkhistoryserver-sample" };
const read = (file: string) => sampleDocuments(`history-server/${file}.yaml`);
const get = async (kind: string, name: string) => JSON.parse(await kubectl("get", kind, name, "--output=json"));

async function apply(file: string) {
  const [server] = read(file);
  Object.assign(server.spec.image, { repository: "localhost/spark", tag: "4.1.2" });
  succeeded(await run("kubectl", ["apply", "--filename=-"], { input: JSON.stringify(server) }));
}

describeWithSamples("the first implementation's manifests", () => {
  beforeAll(() => kubectl("label", "node", "--all", "--overwrite", "app=default"));
  afterAll(async () => {
    await kubectl("delete", HISTORY_SERVERS, ref.name, "--ignore-not-found");
    await kubectl("delete", "persistentvolumeclaims", `--selector=sparkoperator.k8s.io/history-server=${ref.name}`);
    await kubectl("label", "node", "--all", "app-");
  });

  test.each(["00", "01"])("step %s gives the objects that it expects", async (step) => {
    await apply(`${step}-sparkhistoryserver`);
    // The stack's own server collects this namespace's logs already.
    await serverReaches(ref, "NamespaceConflict", 240);
    for (const expected of read(`${step}-assert`)) {
      await eventually(async () => expect(await get(expected.kind, expected.metadata.name)).toMatchObject(expected));
    }
    const request = [
      "--silent",
      "--fail",
      "--header",
      "Host: spark-history.example.com",
      "http://localhost:14040/api/v1/version",
    ];
    await eventually(async () => expect((await run("curl", request)).stdout).toContain("4.1.2"));
  });

  test("the sample's overrides take effect", async () => {
    await apply("sample");
    await eventually(async () =>
      expect((await get("deployment", `${ref.name}-default`)).spec.template).toMatchObject({
        metadata: { labels: { foo: "bar" } },
        spec: {
          terminationGracePeriodSeconds: 10,
          containers: [{ resources: { requests: { cpu: "300m" }, limits: { memory: "612Mi" } } }],
        },
      }),
    );
  });
});
