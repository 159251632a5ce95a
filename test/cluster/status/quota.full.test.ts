// Every pod that an install creates, with no resources in the stack, under a quota on requests and limits.
import { createNamespace, eventually, kubectl } from "../../support/cluster";
import { useBreakableInstall } from "../../support/status";

const HARD = "--hard=requests.cpu=4,requests.memory=8Gi,limits.cpu=8,limits.memory=8Gi";
const TASKS = 600_000;

/** Writes the event log of a run with very many tasks. */
const WRITE_LOG = `awk 'BEGIN {
  print "{\\"Event\\":\\"SparkListenerApplicationStart\\",\\"App Name\\":\\"big\\",\\"App ID\\":\\"big\\",\\"Timestamp\\":1,\\"User\\":\\"u\\"}"
  for (stage = 0; stage < ${TASKS} / 1000; stage++) {
    print "{\\"Event\\":\\"SparkListenerStageSubmitted\\",\\"Stage Info\\":{\\"Stage ID\\":" stage ",\\"Stage Name\\":\\"s\\",\\"Number of Tasks\\":1000,\\"RDD Info\\":[],\\"Accumulables\\":[],\\"Submission Time\\":1}}"
    for (task = 0; task < 1000; task++)
      printf "{\\"Event\\":\\"SparkListenerTaskStart\\",\\"Stage ID\\":%d,\\"Task Info\\":{\\"Task ID\\":%d,\\"Index\\":%d,\\"Launch Time\\":1,\\"Executor ID\\":\\"1\\",\\"Host\\":\\"h\\",\\"Locality\\":\\"ANY\\",\\"Getting Result Time\\":0,\\"Finish Time\\":0,\\"Failed\\":false}}\\n", stage, stage * 1000 + task, task
  }
  print "{\\"Event\\":\\"SparkListenerApplicationEnd\\",\\"Timestamp\\":2}"
}' >/tmp/.big && mv /tmp/.big "$1/big"`;

const install = useBreakableInstall(
  ({ jobs }) => ({
    historyServers: {
      past: {
        namespace: jobs,
        spec: {
          image: { repository: "localhost/spark", tag: "4.1.2" },
          // The whole heap is in use from the start, as it is in a server that has shown many runs.
          sparkHistory: {
            config: { eventLog: { enabled: true, dir: "/logs" } },
            envOverrides: { SPARK_HISTORY_OPTS: "-Xms1g -XX:+AlwaysPreTouch" },
          },
        },
      },
    },
    setupJobs: { once: { namespace: jobs, script: "true", waitFor: { services: ["past-default"] } } },
  }),
  async ({ home, jobs }) => {
    for (const namespace of [home, jobs]) {
      await createNamespace(namespace);
      await kubectl("create", "quota", "all", HARD, `--namespace=${namespace}`);
    }
  },
);
const { inJobs } = install;

const inServer = (...command: string[]) =>
  kubectl("exec", `--namespace=${install.jobs}`, "deployment/past-default", "--", ...command);

test("the operator, the portal, a history server and a set-up Job all start", async () => {
  await install.recovers();
  expect(await inJobs("get", "job", "once", "--output=jsonpath={.status.succeeded}")).toBe("1");
});

test("a history server with its whole heap in use replays a large log within its default limit", async () => {
  await inServer("sh", "-c", WRITE_LOG, "sh", "/logs");
  const address = await inJobs(
    "get",
    "pods",
    "--selector=app.kubernetes.io/name!=once",
    "--output=jsonpath={.items[0].status.podIP}",
  );
  await eventually(async () => {
    const stages = await (await fetch(`http://${address}:18080/api/v1/applications/big/stages`)).json();
    expect(stages).toHaveLength(TASKS / 1000);
  }, 240);
  const peakKiB = Number(
    /VmHWM:\s+(\d+)/.exec(await inServer("sh", "-c", "grep -h -A99 '^Name:.java' /proc/[0-9]*/status"))![1],
  );
  console.log(`The server's peak memory was ${Math.round(peakKiB / 1024)} MiB`);
  expect(peakKiB / 1024).toBeGreaterThan(1024);
  expect(peakKiB / 1024).toBeLessThan(2048 * 0.85);
});

test("up warns of a dead history server, and still succeeds", async () => {
  await inJobs("patch", "quota", "all", '--patch={"spec":{"hard":{"limits.memory":"1Gi"}}}');
  await eventually(async () =>
    expect(await inJobs("get", "quota", "all", "--output=jsonpath={.status.hard}")).toContain("1Gi"),
  );
  await inJobs("delete", "pods", "--selector=app.kubernetes.io/name!=once");
  await install.reports("HistoryServerDown", /exceeded quota/);
  expect((await install.up()).output).toMatch(/warning: a history server in .* is unhealthy: .*exceeded quota/);
});
