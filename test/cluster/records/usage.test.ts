// usage.full.test.ts has a whole month with crashes and a restore, and the sizes.
import { labelsOf } from "../../../operator/api/labels";
import { SPARK_APPLICATION } from "../../../operator/api/spark-application/kind";
import { Job } from "../../support/applications";
import { cli } from "../../support/cli";
import { eventually, kubectl, sandboxClient } from "../../support/cluster";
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
import { kubeconfigFor } from "../../support/identities";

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
