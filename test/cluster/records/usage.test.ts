// usage.full.test.ts has a whole month with crashes and a restore, and the sizes.
import { labelsOf } from "../../../operator/api/labels";
import { SPARK_APPLICATION } from "../../../operator/api/spark-application/kind";
import { AccessReviews } from "../../../operator/portal/data/access";
import { Catalog } from "../../../operator/portal/data/catalog";
import { UsageReader } from "../../../operator/portal/data/usage";
import { Viewer } from "../../../operator/portal/data/viewer";
import { Job } from "../../support/applications";
import { cli } from "../../support/cli";
import { createNamespace, eventually, kubectl, sandboxClient, unique } from "../../support/cluster";
import { kubeconfigFor } from "../../support/identities";
import { localRuntime } from "../../support/local-operator";
import { useTrialOperator } from "../../support/trial-operator";
import {
  endDriver,
  HOUR_MS,
  meteredSpec,
  monthsAgo,
  RATES,
  startDriver,
  storedRows,
  storeMonth,
} from "../../support/usage";

const { namespace, groupPrefix, restart } = useTrialOperator({ runRecords: false, rates: RATES });

test("without records, a retried job and one that expires at once are added once, and their team can read that", async () => {
  const client = await sandboxClient(groupPrefix);
  const labels = { [labelsOf(client).scheduleName]: "007" };
  const restartPolicy = { type: "OnFailure", onFailureRetries: 1, onFailureRetryInterval: 1 };
  const retried = await Job.create(meteredSpec({ restartPolicy }), { namespace, groupPrefix, labels });
  const expiring = await Job.create(meteredSpec({ timeToLiveSeconds: 0 }), { namespace, groupPrefix });
  const run = async (job: Job, hours: number, exitCode = 0) => {
    const end = Date.now();
    await startDriver(job, end - hours * HOUR_MS);
    await endDriver(job, end, exitCode);
  };
  await Promise.all([
    run(retried, 1, 1),
    run(expiring, 4),
    storeMonth(client, namespace, monthsAgo(15), [["old", () => 1]]),
  ]);
  await eventually(async () => expect((await retried.read()).status!.executionAttempts).toBe(2));
  await run(retried, 2);
  await retried.reaches("COMPLETED");
  await eventually(async () => expect(await client.list(SPARK_APPLICATION, { namespace })).toHaveLength(1));

  await restart({ rates: { ...RATES, coreHour: 1 } });
  const later = await Job.create(meteredSpec(), { namespace, groupPrefix, labels });
  await run(later, 8);
  await later.reaches("COMPLETED");
  await eventually(async () => expect(await storedRows(client, namespace)).toMatchObject([{ coreHours: 15 }]));

  const resources = `sparkusages.${groupPrefix}.pulumi-spark-operator.dev,sparkapplications.${groupPrefix}.sparkoperator.k8s.io`;
  const inNamespace = (...args: string[]) => kubectl("create", ...args, `--namespace=${namespace}`);
  await inNamespace("role", "reader", "--verb=list", `--resource=${resources}`);
  await inNamespace("rolebinding", "reader", "--role=reader", `--serviceaccount=${namespace}:default`);
  const KUBECONFIG = await kubeconfigFor("default", namespace);
  await kubectl(`--kubeconfig=${KUBECONFIG}`, "config", "set-context", "--current", `--namespace=${namespace}`);
  const args = ["usage", `--from=${monthsAgo(1)}`, "--by=schedule", "-ocsv", `--group-prefix=${groupPrefix}`];
  expect(await cli(args, { KUBECONFIG })).toEqual({
    code: 0,
    stdout: `namespace,schedule,coreHours,memoryGiBHours,cost,currency
${namespace},,4,4,0.18,EUR
${namespace},'007,11,11,8.175,EUR
`,
    stderr: expect.stringContaining(`this is only ${namespace}`),
  });
});

test("a misspelt namespace is refused, and does not pass for an idle team", async () =>
  expect(await cli(["usage", `--namespace=${namespace}x`, `--group-prefix=${groupPrefix}`])).toEqual({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining(`"${namespace}x" does not exist`),
  }));

test("the portal shows a user the totals of the job namespaces in which they may list them", async () => {
  const client = await sandboxClient(groupPrefix);
  const labels = { team: groupPrefix };
  const [own, other] = await Promise.all([1, 2].map(() => createNamespace(unique("usage"), labels)));
  const resource = `--resource=sparkusages.${groupPrefix}.pulumi-spark-operator.dev`;
  await kubectl("create", "role", "reader", "--verb=list", resource, `--namespace=${own}`);
  await kubectl("create", "rolebinding", "reader", "--role=reader", "--user=ann", `--namespace=${own}`);
  await Promise.all([own, other].map((each) => storeMonth(client, each, monthsAgo(1), [["daily", () => 1]])));
  const { runtime, stop } = localRuntime();
  try {
    for (const jobNamespaces of [{ names: [own, other] }, { names: [], selector: { matchLabels: labels } }]) {
      const catalog = new Catalog({ groupPrefix, jobNamespaces } as any);
      await catalog.scope.start(runtime);
      const reader = new UsageReader(client, catalog.scope);
      const seenBy = async (username?: string) => {
        const viewer = new Viewer(catalog, new AccessReviews(client), username ? { username, groups: [] } : undefined);
        return (await reader.visibleTo(viewer)).totals.map(({ metadata }) => metadata.namespace).sort();
      };
      expect(await seenBy()).toEqual([own, other].sort());
      await eventually(async () => expect(await seenBy("ann")).toEqual([own]));
      expect(await seenBy("bob")).toEqual([]);
    }
  } finally {
    stop.abort();
    await kubectl("delete", "namespace", own, other, "--wait=false");
  }
});
