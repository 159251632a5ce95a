// With real Spark: a driver that is stopped can still run tasks.
import { CONFIG_MAP } from "../../../operator/api/kinds";
import { example, Job, LONG_API_TIMEOUTS } from "../../support/applications";
import { eventually, run, sandboxClient, unique } from "../../support/cluster";

afterAll(Job.deleteAll);

const PROGRAM = `
import pathlib, time
from pyspark import SparkContext

context = SparkContext()
print("ready", context.range(4).sum(), flush=True)
while not pathlib.Path("/tmp/stopping").exists():
    time.sleep(0.5)
print("drained", context.range(100, numSlices=5).map(lambda n: time.sleep(0.1) or n).sum(), flush=True)
pathlib.Path("/tmp/drained").touch()
time.sleep(60)
`;
const HOOK = "touch /tmp/stopping; while [ ! -e /tmp/drained ]; do sleep 0.5; done";

test.each<[string, (job: Job) => Promise<void>]>([
  ["suspended", (job) => job.edit({ suspend: true })],
  ["deleted", (job) => job.delete()],
])("a job that is %s finishes its last batch in its preStop hook", async (_, stop) => {
  const client = await sandboxClient();
  const metadata = { namespace: "default", name: unique("drain") };
  await client.create(CONFIG_MAP, { metadata, data: { "drain.py": PROGRAM } } as any);
  const { spec } = example("pi");
  const job = await Job.create({
    ...spec,
    mainApplicationFile: "local:///drain/drain.py",
    sparkConf: { ...spec.sparkConf, ...LONG_API_TIMEOUTS },
    driver: {
      ...spec.driver,
      configMaps: [{ name: metadata.name, path: "/drain" }],
      terminationGracePeriodSeconds: 120,
      lifecycle: { preStop: { exec: { command: ["sh", "-c", HOOK] } } },
    },
  });
  await eventually(async () => expect(await job.log()).toContain("ready 6"), 240);
  const following = run("kubectl", ["logs", "--follow", `${job.name}-driver`]);
  await stop(job);
  expect((await following).stdout).toContain("drained 4950");
  await eventually(async () => expect(await job.objects()).toEqual([]));
  await client.delete(CONFIG_MAP, metadata);
});
