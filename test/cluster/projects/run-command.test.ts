// `spark-operator run` on the stack `local`, as users with few rights. No test here starts Spark.
import { CONFIG_MAP } from "../../../operator/api/kinds";
import { Job } from "../../support/applications";
import { cli, startCli } from "../../support/cli";
import { eventually, kubectl, run, sandboxClient } from "../../support/cluster";
import { HISTORY_SERVERS } from "../../support/history";
import { writeFiles } from "../../support/files";
import { userWithRole } from "../../support/identities";

const directory = writeFiles({ "parked.py": "", "refused.py": "" });
const PARKED = [`${directory}/parked.py`, "--conf", "spark.kubernetes.scheduler.name=nobody"];
const users: Record<string, { KUBECONFIG: string }> = {};

beforeAll(async () => {
  for (const role of ["view", "edit", "admin"]) users[role] = await userWithRole(role);
});

const jobIn = (text: string) => new Job(/Submitted default\/(\S+)/.exec(text)![1]);

async function expectGone(job: Job, codeConfigMap: string) {
  const code = async () => (await sandboxClient()).get(CONFIG_MAP, { namespace: "default", name: codeConfigMap });
  await eventually(async () =>
    expect([await job.read(), await job.objects(), await code()]).toEqual([undefined, [], undefined]),
  );
}

test.concurrent("it says what the job waits for and where its UI is, and Ctrl-C leaves nothing", async () => {
  const { child, text, result } = startCli(
    ["run", `${directory}/parked.py`, "--conf", "spark.kubernetes.node.selector.pool=none"],
    users.edit,
  );
  await eventually(() => expect(text.stderr).toMatch(/Waiting for the driver: .*node affinity/));
  const job = jobIn(text.stderr);
  expect(text.stderr).toContain(`Spark UI: http://localhost:14040/spark/ui/default.${job.name}/`);
  const { spec } = await job.read();
  child.kill("SIGINT");
  expect(await result).toMatchObject({ code: 130, stdout: "", stderr: expect.stringContaining("Stopped") });
  await expectGone(job, spec.codeConfigMap!);
});

test.concurrent("--detach leaves a job that cleans itself up, and passes on the webhook's warnings", async () => {
  const conf = [
    "--conf=spark.kubernetes.authenticate.driver.serviceAccountName=default",
    "--conf=spark.hadoop.fs.s3a.secret.key=hunter2",
    "--conf=spark.executor.memroy=4g",
  ];
  const { code, stdout, stderr } = await cli(
    ["run", ...PARKED, ...conf, "--detach", "--class=Unused", "--", "--help"],
    users.edit,
  );
  const job = jobIn(stderr);
  expect({ code, stdout }).toEqual({ code: 0, stdout: `${job.name}\n` });
  expect(stderr).toContain('warning: spec.mainClass: "Unused" has no effect');
  expect(stderr).toMatch(/warning: .*fs.s3a.secret.key.* in the clear.*hadoopConfFrom.*--secret/);
  expect(stderr).toMatch(/warning: .*spark.executor.memroy.*did you mean spark.executor.memory\?/);
  expect(stderr).not.toContain("hunter2");
  await job.reaches("SUBMITTED");
  expect((await job.driver())!.spec).toMatchObject({ serviceAccountName: "default" });
  const { spec } = await job.read();
  expect(spec).toMatchObject({ arguments: ["--help"], timeToLiveSeconds: 86_400 });
  await job.edit({ runDeadlineSeconds: 1, timeToLiveSeconds: 0 });
  await expectGone(job, spec.codeConfigMap!);
});

test.concurrent("a driver that cannot run gives its cause and fails the command", async () => {
  const { code, stderr } = await cli(["run", `${directory}/parked.py`, "--image=localhost/busybox:1"], users.edit);
  await jobIn(stderr).delete();
  expect({ code: code > 0, last: stderr.trim().split("\n").at(-1) }).toEqual({
    code: true,
    last: expect.stringMatching(/failed \(Program\): .*driver exited/),
  });
});

test.concurrent("a refusal is one line, and makes nothing", async () => {
  const file = `${directory}/refused.py`;
  const results = await Promise.all([
    cli(["run", file], users.view),
    cli(["run", file, "--conf", "spark.executor.memory=lots"], users.edit),
    cli(["run", file, "--group-prefix=absent"]),
  ]);
  const messages = [/make you an editor/, /"lots" is not a memory size/, /has no absent.sparkoperator.k8s.io/];
  expect(results).toEqual(messages.map((it) => ({ code: 1, stdout: "", stderr: expect.stringMatching(it) })));
  expect(await kubectl("get", "sparkapp,configmaps", "--output=name")).not.toMatch(/\/refused-[0-9a-f]{6}(-code|\n)/);
});

test.each([
  ["view", "yes no no no yes no yes no"],
  ["edit", "yes yes yes no yes no yes no"],
  ["admin", "yes yes yes no yes no yes no"],
])("Kubernetes' role %s covers our kinds", async (role, expected) => {
  const actions = [
    ["list", "scheduledsparkapplications.sparkoperator.k8s.io"],
    ["create", "sparkapplications.sparkoperator.k8s.io"],
    ["get", HISTORY_SERVERS],
    ["update", "sparkapplications.sparkoperator.k8s.io", "--subresource=status"],
    ["list", "sparkruns.pulumi-spark-operator.dev"],
    ["patch", "sparkruns.pulumi-spark-operator.dev"],
    ["list", "sparkusages.pulumi-spark-operator.dev"],
    ["update", "sparkusages.pulumi-spark-operator.dev"],
  ];
  const answers = await Promise.all(
    actions.map((action) => run("kubectl", ["auth", "can-i", ...action], { env: users[role] })),
  );
  expect(answers.map(({ stdout }) => stdout.trim()).join(" ")).toBe(expected);
});
