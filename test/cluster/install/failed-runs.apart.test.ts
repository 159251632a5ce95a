// After a failed or killed `up`, the state still has the old, public inputs, while the cluster has the new secrets.
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { createNamespace, installCrds, kubectl, run, succeeded, unique } from "../../support/cluster";
import { tinyServer } from "../../support/history";
import { killPulumiAt } from "../../support/killed-up";

const PROGRAM = "test/cluster/programs/failed-runs";
const UP = ["up", "--yes", "--skip-preview", "--continue-on-error", "--refresh", "--diff"];
const [groupPrefix, namespace] = [unique("trial"), unique("failed")];
const place = [`--cwd=${PROGRAM}`, `--stack=${namespace}`, "--non-interactive", "--color=never"];
const environment = (declared: object) => ({ DECLARED: JSON.stringify({ groupPrefix, namespace, ...declared }) });
const pulumi = (args: string[], declared = {}) => run("pulumi", [...args, ...place], { env: environment(declared) });
const inNamespace = (...args: string[]) => kubectl(...args, `--namespace=${namespace}`);

/** A refresh reports only the fields that the state has, so these are public at first. */
const freeText = (prefix: string) => ({
  ingress: { host: `${namespace}.example`, annotations: { note: `${prefix}-ingress` } },
  extraJars: { urls: [`https://jars.invalid/${prefix}-jar/a.jar`] },
});
const withoutSecrets = {
  server: tinyServer({ clusterOperation: { stopped: true }, clusterConfig: freeText("public") }),
  job: { script: "true" },
};
/** Neither resource can succeed. Each secret starts with "hunter", and then says where it is. */
const withSecrets = {
  kubeconfig: `# hunter-kubeconfig\n${readFileSync(process.env.KUBECONFIG!, "utf8")}`,
  server: tinyServer({
    image: { repository: "localhost/absent", tag: "1", pullPolicy: "Never" },
    clusterConfig: {
      ...freeText("hunter"),
      s3Bucket: { inline: { bucket: "logs", accessKey: "hunter-id", secretKey: "hunter-key" } },
    },
    sparkHistory: { envOverrides: { PLAIN_NAME: "hunter-env" }, config: { eventLog: { mountMode: "s3" } } },
  }),
  job: { script: 'echo "refused $WORD"; exit 1', envFrom: [{ secretRef: { name: "word" } }], backoffLimit: 0 },
};

/** Returns the text of every file that Pulumi keeps for the stack, including its history and backups. */
function stateFiles() {
  const backend = fileURLToPath(process.env.PULUMI_BACKEND_URL!);
  const paths = readdirSync(backend, { recursive: true, encoding: "utf8" });
  return paths
    .filter((path) => path.includes(namespace) && /\.(json|bak)$/.test(path))
    .map((path) => readFileSync(join(backend, path), "utf8"));
}

function expectNoSecret(output: string) {
  const files = stateFiles();
  expect(files.join()).toContain("ciphertext");
  const leak = new RegExp(`(hunter|${btoa("hunter")}).{0,20}`, "g");
  expect({ output: output.match(leak), state: files.join().match(leak) }).toEqual({ output: null, state: null });
}

beforeAll(async () => {
  await Promise.all([installCrds(groupPrefix), createNamespace(namespace)]);
  await inNamespace("create", "secret", "generic", "word", "--from-literal=WORD=hunter-word");
  succeeded(await pulumi(["stack", "init", "--no-select"]));
  succeeded(await pulumi(UP, withoutSecrets));
});

afterAll(async () => {
  await pulumi(["stack", "rm", "--yes", "--force"]);
  rmSync(`${PROGRAM}/Pulumi.${namespace}.yaml`, { force: true });
  const crds = (await kubectl("get", "crds", "--output=name")).split("\n").filter((name) => name.includes(groupPrefix));
  await kubectl("delete", ...crds, `namespace/${namespace}`, "--wait=false");
});

test("no output or state file holds a secret that a killed `up` has applied", async () => {
  await killPulumiAt(
    async () => expect(await inNamespace("get", "ingresses", "--output=json")).toContain("hunter"),
    [...UP, ...place],
    environment({ ...withSecrets, job: { script: "sleep 600" } }),
  );
  succeeded(await pulumi(["cancel", "--yes"]));
  expectNoSecret(succeeded(await pulumi(["refresh", "--yes", "--skip-preview", "--diff"])).output);
});

test("nor after failed updates of a server and a set-up Job, which also add a kubeconfig", async () => {
  for (let attempt = 1; attempt <= 2; attempt++) {
    const { output } = await pulumi(UP, { ...withSecrets, timeoutSeconds: 1 });
    expect(output).toContain(`waited 1 s for the pods of ${namespace}/server`);
    expect(output).toContain("refused [secret]");
    expectNoSecret(output);
  }
});
