// What the options of `spark-operator run` do in the pods. The drivers are shell scripts.
import { execFileSync } from "node:child_process";
import { CONFIG_MAP } from "../../../operator/api/kinds";
import { tinySpec } from "../../support/applications";
import { cli } from "../../support/cli";
import { kubectl, run, sandboxClient, succeeded } from "../../support/cluster";
import { writeFiles } from "../../support/files";
import { useFollowedRuns } from "../../support/followed-runs";

const runs = useFollowedRuns();
const { namespace } = runs;

test.concurrent(
  "variables, an account, a toleration and a volume reach the driver, and a name is used once",
  async () => {
    await kubectl("create", "secret", "generic", "db", `--namespace=${namespace}`, "--from-literal=password=hunter2");
    const { job, args } = runs.plan('echo "$TEXT" ${#DB_PASSWORD}; cat /db/password | wc -c', {
      volumes: [{ name: "db", secret: { secretName: "db" } }],
      driver: { tolerations: [{ key: "spot", operator: "Exists" }], volumeMounts: [{ name: "db", mountPath: "/db" }] },
    });
    const options = ["--secret=DB_PASSWORD=db:password", "--env=TEXT=$(SPARK_USER) $$ é", "--service-account=default"];
    expect(await cli([...args, ...options])).toMatchObject({ code: 0, stdout: "$(SPARK_USER) $$ é 7\n7\n" });
    const { spec, metadata } = (await job.driver())!;
    expect(spec).toMatchObject({ serviceAccountName: "default" });
    expect(spec!.tolerations).toContainEqual({ key: "spot", operator: "Exists" });

    expect(await cli(args)).toMatchObject({ code: 1, stderr: expect.stringMatching(/already exists.*another --name/) });
    expect((await job.driver())!.metadata.uid).toBe(metadata.uid);
  },
);

test.concurrent("--dry-run needs no kubeconfig, and kubectl runs what it prints", async () => {
  const { job, args } = runs.plan("ls /opt/spark/code; echo $A $B $C");
  const options = ["--dry-run", "--env=A=no", "--env=B=010", "--env=C=1_000"];
  const { stdout, stderr } = succeeded(await cli([...args, ...options], { KUBECONFIG: "/absent" }));
  expect(stderr).toMatch(/^Dry run: /);
  expect(await job.read()).toBeUndefined();
  succeeded(await run("kubectl", ["create", "--filename=-"], { input: stdout }));
  await job.reaches("COMPLETED");
  expect(await job.log()).toBe("main.py\nno 010 1_000\n");
});

test.concurrent.each([
  ["GNU", "localhost/spark:4.1.2"],
  ["BusyBox", "localhost/busybox:1"],
])("%s tar unpacks an archive with the entry `.`, for a user who is not root", async (kind, image) => {
  const archive = execFileSync("tar", ["-czf", "-", "-C", writeFiles({ "lib/a.py": "a" }), "."]);
  const metadata = { name: kind.toLowerCase(), namespace };
  await (
    await sandboxClient()
  ).create(CONFIG_MAP, { metadata, binaryData: { "code.tar.gz": archive.toString("base64") } });
  const script = `tar --version | grep -io ${kind} | head -1; cat /opt/spark/code/lib/a.py`;
  const driver = { securityContext: { runAsUser: 1234 } };
  const job = await runs.createJob(tinySpec(script, { image, driver, codeConfigMap: metadata.name }));
  await job.reaches("COMPLETED");
  expect((await job.log()).toLowerCase()).toBe(`${metadata.name}\na`);
});
