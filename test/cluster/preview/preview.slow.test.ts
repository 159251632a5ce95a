import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { parse } from "yaml";
import { kubectl, run, succeeded } from "../../support/cluster";
import { kubeconfigFor } from "../../support/identities";
import { freshClone } from "../../support/projects";
import { exportState, stackFile, up } from "../../support/pulumi";

const scratch = mkdtempSync(`${tmpdir()}/preview-`);
const asPreviewer = { KUBECONFIG: "" };
const local = parse(readFileSync("Pulumi.local.yaml", "utf8")).config;
const installed = { previewIdentity: {}, networkPolicies: { from: ["kube-system"] } };

const report = (changes: object) =>
  run(
    "npm",
    ["run", "--silent", "preview", "--", "--stack", "local", "--config-file", stackFile({ ...installed, ...changes })],
    { env: asPreviewer },
  );

beforeAll(async () => {
  await up(stackFile(installed));
  asPreviewer.KUBECONFIG = await kubeconfigFor("spark-operator-preview", "spark-operator");
});

afterAll(async () => {
  await up();
  rmSync(scratch, { recursive: true });
});

test("the preview identity can write nothing, and read no Secret of the users'", async () => {
  for (const namespace of ["default", "spark-operator"]) {
    const { stdout } = succeeded(
      await run("kubectl", ["auth", "can-i", "--list", `--namespace=${namespace}`], { env: asPreviewer }),
    );
    const writable = stdout.split("\n").filter((line) => /create|update|patch|delete|\[\*\]$/.test(line));
    expect(writable.filter((line) => !line.startsWith("selfsubject"))).toEqual([]);
  }
  expect((await run("kubectl", ["get", "secret", "users-own"], { env: asPreviewer })).output).toContain("Forbidden");
});

test("a one-line change gives a short report that names the field, with drift apart, and changes nothing", async () => {
  await kubectl("annotate", "ingress/main-default", "added=by-hand");
  const before = await exportState();
  const { code, stdout } = await report({ operator: { ...local["spark-operator:operator"], logLevel: "debug" } });

  const [summary, proposed, drift] = stdout.split("```diff");
  expect({ code, summary }).toEqual({ code: 2, summary: expect.stringContaining("Restarts the operator") });
  expect(proposed).toContain('logLevel: "info" → "debug"');
  expect(drift).toContain('Ingress/main-default metadata.annotations.added: "by-hand"');
  expect(stdout.split("\n").length).toBeLessThan(30);
  expect(await exportState()).toBe(before);
  await kubectl("annotate", "ingress/main-default", "added-");
});

test("turning the cleaner on is destructive", async () => {
  const historyServers = structuredClone(local["spark-operator:historyServers"]);
  historyServers.main.spec.sparkHistory.config.history = { fsCleaner: { maxAge: "1d" } };
  expect(await report({ historyServers })).toMatchObject({
    code: 3,
    stdout: expect.stringContaining("**Destructive:** Deletes event logs"),
  });
});

describe("the workflows", () => {
  let copy: string;
  const summary = `${scratch}/summary.md`;
  const script = (...args: string[]) =>
    run("env", [`--chdir=${copy}`, ".github/scripts/preview", ...args], {
      env: { ...asPreviewer, GITHUB_STEP_SUMMARY: summary },
    });

  beforeAll(async () => {
    copy = await freshClone();
    writeFileSync(`${copy}/Pulumi.local.yaml`, readFileSync(stackFile(installed)));
  });

  test("pass actionlint", async () =>
    expect(await run(process.env.ACTIONLINT!, [])).toMatchObject({ code: 0, output: "" }));

  test("find no change from the same commit in another folder", async () => {
    const { code } = await script("drift", "local");
    expect({ code, summary: readFileSync(summary, "utf8") }).toEqual({
      code: 0,
      summary: expect.stringContaining("| No changes |"),
    });
  });

  test("pass a review with changes, and fail it, with a report, when a preview fails", async () => {
    writeFileSync(`${copy}/Pulumi.local.yaml`, readFileSync(stackFile()));
    expect((await script("review", "local")).code).toBe(0);
    expect(readFileSync(`${copy}/report.md`, "utf8")).toContain("- NetworkPolicy default/spark-operator-jobs");

    expect((await script("review", "absent")).code).toBe(1);
    expect(readFileSync(`${copy}/report.md`, "utf8")).toMatch(/Preview failed[^]*no stack named 'absent'/);
  });
});
