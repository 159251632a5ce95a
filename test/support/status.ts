import { MUTATING_WEBHOOKS } from "../../operator/api/kinds";
import { issueCertificate } from "../../operator/kube/issue-certificate";
import { cli } from "./cli";
import { eventually, kubectl, removeClusterObjects, sandboxClient, unique } from "./cluster";
import { tinyServer } from "./history";
import { ask } from "./portal";
import { otherStack } from "./pulumi";

type Names = { prefix: string; home: string; jobs: string };

/** Gives a test file an install of its own to break, with a portal and a history server. */
export function useBreakableInstall(config?: (names: Names) => object, prepare?: (names: Names) => Promise<void>) {
  const prefix = unique("trial-status");
  const [home, jobs, name] = [`${prefix}-home`, `${prefix}-jobs`, `${prefix}-spark-operator`];
  const server = tinyServer({ clusterConfig: { ingress: { host: "localhost:14040", path: `/${prefix}-history` } } });
  let stack: Awaited<ReturnType<typeof otherStack>>;

  beforeAll(async () => {
    stack = await otherStack(prefix, {
      namespace: home,
      jobNamespaces: [jobs],
      crds: { groupPrefix: prefix },
      portal: { url: `localhost:14040/${prefix}`, login: "none" },
      historyServers: { past: { namespace: jobs, spec: server } },
      ...config?.({ prefix, home, jobs }),
    });
    await prepare?.({ prefix, home, jobs });
    await stack.up();
  }, 600_000);

  // The stack is not destroyed, which takes longer and is tested elsewhere.
  afterAll(async () => {
    await removeClusterObjects(prefix);
    await kubectl("delete", "clusterrolebindings", `--selector=app.kubernetes.io/part-of=${name}`);
    await kubectl("delete", "namespace", home, jobs, "--wait=false", "--ignore-not-found");
  });

  const command = (args: string[], env = {}) => cli([...args, `--group-prefix=${prefix}`], env);
  async function status(args: string[] = [], env = {}) {
    const { code, stdout, stderr } = await command(["status", "--output=json", ...args], env);
    const checks: any[] = stdout ? JSON.parse(stdout).checks : [];
    return { code, stderr, checks, faults: checks.filter(({ result }) => result === "fault") };
  }

  return {
    ...{ prefix, home, jobs, name, server, command, status },
    up: (changes = {}) => stack.up(changes),
    inHome: (...args: string[]) => kubectl(...args, `--namespace=${home}`),
    inJobs: (...args: string[]) => kubectl(...args, `--namespace=${jobs}`),
    portalPage: async () => (await ask(`http://localhost:14040/${prefix}/`)).body,

    /** Waits until `status` exits with 2 and names this fault, and returns the fault. */
    reports: (reason: string, cause: RegExp) =>
      eventually(async () => {
        const { code, faults } = await status();
        expect(faults).toContainEqual(expect.objectContaining({ reason, cause: expect.stringMatching(cause) }));
        expect(code).toBe(2);
        return faults.find((fault) => fault.reason === reason && cause.test(fault.cause));
      }),

    async recovers() {
      expect(await status(["--wait=180"])).toMatchObject({ faults: [], code: 0 });
    },

    /** Runs the first command that a remedy names. */
    async follow({ remedy }: { remedy: string }) {
      const [program, ...args] = /`((?:kubectl|pulumi) [^`]+)`/.exec(remedy)![1]!.split(" ");
      await (program === "kubectl" ? kubectl(...args) : stack.up());
    },

    async trustAnotherCa(configuration: string) {
      const client = await sandboxClient();
      const { certificate } = await issueCertificate({ commonName: "other", lifetimeDays: 9 });
      const live = (await client.get(MUTATING_WEBHOOKS, { name: configuration }))!;
      for (const { clientConfig } of live.webhooks!) clientConfig.caBundle = btoa(certificate);
      await client.replace(MUTATING_WEBHOOKS, live);
    },

    /** The series of the operator's own gauges, from every ready replica. */
    async metrics() {
      const selection = [`--namespace=${home}`, `--selector=app.kubernetes.io/name=${name}`];
      const { items } = JSON.parse(await kubectl("get", "pods", ...selection, "--output=json"));
      const ready = items.filter(
        (pod: any) => !pod.metadata.deletionTimestamp && pod.status.containerStatuses?.[0].ready,
      );
      const scrape = async ({ status }: any) => (await fetch(`http://${status.podIP}:8080/metrics`)).text();
      expect(ready).not.toEqual([]);
      return (await Promise.all(ready.map(scrape)))
        .join("")
        .match(/^spark_operator_.*/gm)!
        .join("\n");
    },
  };
}
