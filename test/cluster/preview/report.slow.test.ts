// What the report says of changes whose effect is in the cluster, and not in the diff.
import { SPARK_RUN } from "../../../operator/api/spark-run/kind";
import { tinySpec } from "../../support/applications";
import { eventually, kubectl, sandboxClient } from "../../support/cluster";
import { tinyServer } from "../../support/history";
import { kubeconfigFor } from "../../support/identities";
import { useReportedStack } from "../../support/reported-stack";
import { plantRecords } from "../../support/runs";
import { RARELY } from "../../support/upgrade";

const { image, sparkVersion, ...template } = tinySpec("true");
const sales = { spec: { ...RARELY, template } };

const stack = useReportedStack(({ jobs, team }) => ({
  teams: { [team]: { editors: { groups: ["analysts"] }, quota: { cpu: 4 }, podSecurity: "baseline" } },
  userRoles: { namespaces: { [jobs]: { viewers: { users: ["auditor"] } } } },
  previewIdentity: {},
  fastStart: {},
  applicationDefaults: { all: { image: "localhost/spark:4.1.2", sparkVersion: "4.1.2" } },
  historyServers: { past: { spec: tinyServer() } },
  schedules: { sales },
}));

let asPreviewer: { KUBECONFIG: string };
const report = (changes: object) => stack.report(changes, asPreviewer);
const saying = (...texts: string[]) => expect.arrayContaining(texts.map((text) => expect.stringContaining(text)));

beforeAll(async () => {
  asPreviewer = { KUBECONFIG: await kubeconfigFor(`${stack.prefix}-spark-operator-preview`, stack.home) };
  await plantRecords({ namespace: stack.jobs, groupPrefix: stack.prefix }, 12, { application: "earlier" });
});

test("turning features off, and removing a team, says who loses access and what stays", async () => {
  const { prefix, jobs, team } = stack;
  const { code, sentences } = await report({ teams: undefined, userRoles: false, runRecords: false, fastStart: false });
  expect(code).toBe(2);
  expect(sentences).toEqual(
    saying(
      `Takes the role \`${prefix}-spark-operator-viewers\` in \`${jobs}\` from \`User auditor\`.`,
      `Takes the role \`${prefix}-spark-operator-editors\` in \`${team}\` from \`Group analysts\`.`,
      "role `edit` in a namespace may no longer run and change jobs",
      "stays, and is no longer pruned: 12 records.",
      "The cache's volumes stay",
      `with its jobs, run records, usage totals and volumes, and nothing prunes those any more: \`${team}\``,
      `The quota of \`${team}\` stays in force`,
      `The Pod Security level \`baseline\` stays on \`${team}\``,
    ),
  );
});

test("a default image of another Spark, a new CA and a role that loses a rule are each one short statement", async () => {
  const { prefix, jobs, team } = stack;
  const { sentences, stdout } = await report({
    applicationDefaults: { all: { image: "localhost/spark:3.5.7", sparkVersion: "4.1.2" } },
    webhook: { certificate: { authorities: ["second"] } },
    batchSchedulers: ["yunikorn", "kube-scheduler"],
  });
  expect(sentences).toEqual(
    saying(
      `schedules that change with the defaults, from their next run: \`${jobs}/sales\`.`,
      "the install trusts a new CA, and stops trusting a CA, and serves a new certificate.",
      `The role \`${prefix}-spark-operator\` in \`${jobs}\`, \`${team}\` loses`,
    ),
  );
  expect(stdout).toMatch(/\*\*Warnings[^]*applicationDefaults.all.sparkVersion: "4.1.2".*3\.5\.7/);
  expect(stdout.match(/^[-+!] +rules.*/gm)).toEqual([expect.stringMatching(/^- .*podgroups.scheduling.volcano.sh$/)]);
  expect(stdout).not.toMatch(/[A-Za-z0-9+/]{60}/);
});

test("a renamed schedule, and a lower limit on records, are destructive, and `up` deletes as many as were counted", async () => {
  const { prefix, jobs, team } = stack;
  const runRecords = { maxPerNamespace: 3 };
  const { code, sentences } = await report({ runRecords, schedules: { revenue: sales } });
  expect(code).toBe(3);
  expect(sentences).toEqual(
    saying(
      `**Destructive:** Deletes 9 of 12 run records, in \`${jobs}\``,
      `The records in \`${team}\` could not be counted: \`forbidden; previewIdentity.runRecords`,
      `If \`${jobs}/revenue\` takes its place, that does not know which ticks have completed`,
    ),
  );

  await stack.up({ runRecords });
  const client = await sandboxClient(prefix);
  await eventually(async () => expect(await client.list(SPARK_RUN, { namespace: jobs })).toHaveLength(3));
});

test("a history server whose pod a quota refuses makes a report without changes say that the install is unhealthy", async () => {
  const inJobs = (...args: string[]) => kubectl(...args, `--namespace=${stack.jobs}`);
  await inJobs("create", "quota", "none", "--hard=pods=0");
  await eventually(async () =>
    expect(await inJobs("get", "quota", "none", "--output=jsonpath={.status.hard}")).toContain("pods"),
  );
  await inJobs("delete", "pods", "--all", "--grace-period=1");
  await eventually(async () =>
    expect(await inJobs("get", "deployments", "--output=jsonpath={..conditions}")).toContain("exceeded quota"),
  );
  const { stdout } = await report({ runRecords: { maxPerNamespace: 3 } });
  expect(stdout).toMatch(/, but \*\*unhealthy now\*\* \|[^]*- The history server `[^`]*past[^`]*`: .*quota.*Remedy/);
});
