import { readFileSync } from "node:fs";
import { countUnserved, narrowingsOf } from "../../../cli/preview/plan/unserved";
import { configWarnings } from "../../../components/preflight/config-warnings";
import { prefixedKind } from "../../../operator/api/group-prefix";
import { SCHEDULED_APPLICATION } from "../../../operator/api/scheduled-application/kind";
import { SPARK_APPLICATION } from "../../../operator/api/spark-application/kind";
import { connect } from "../../../operator/kube/connect";
import { example, Job } from "../../support/applications";
import { createNamespace, installCrds, kubectl, sandboxClient, unique } from "../../support/cluster";
import { parseConfig, settingsFor } from "../../support/config";
import { kubeconfigFor } from "../../support/identities";

const [groupPrefix, busy, idle] = [unique("trial"), unique("busy"), unique("idle")];
const selector = { matchLabels: { team: groupPrefix } };
const asAdmin = () => sandboxClient(groupPrefix);
const withoutRights = async () =>
  connect({ kubeconfig: readFileSync(await kubeconfigFor("default", idle), "utf8") }, groupPrefix);

beforeAll(async () => {
  await Promise.all([installCrds(groupPrefix), createNamespace(busy, selector.matchLabels), createNamespace(idle)]);
  const { spec } = example("pi");
  for (const name of ["first", "second", "done"]) await Job.create(spec, { name, namespace: busy, groupPrefix });
  const { plural, apiVersion } = prefixedKind(SPARK_APPLICATION, { groupPrefix });
  const patch = JSON.stringify({ status: { applicationState: { state: "COMPLETED" } } });
  const done = `${plural}.${apiVersion.split("/")[0]}/done`;
  await kubectl("patch", done, `--namespace=${busy}`, "--subresource=status", "--type=merge", `--patch=${patch}`);
  const schedule = { metadata: { name: "daily", namespace: busy }, spec: { schedule: "@daily", template: spec } };
  await (await asAdmin()).create(SCHEDULED_APPLICATION, schedule as any);
});

afterAll(async () => {
  const crds = (await kubectl("get", "crds", "--output=name")).split("\n").filter((name) => name.includes(groupPrefix));
  await kubectl("delete", ...crds, `namespace/${busy}`, `namespace/${idle}`, "--wait=false");
});

async function unserved(from: unknown, to: unknown, client = asAdmin) {
  const [oldState, newState] = [from, to].map((jobNamespaces) => {
    const data = { "settings.json": JSON.stringify(settingsFor({ jobNamespaces, crds: { groupPrefix } })) };
    return { urn: "settings", type: "kubernetes:core/v1:ConfigMap", inputs: { data } };
  });
  const steps = [{ op: "update", urn: "settings", oldState, newState }];
  return countUnserved(narrowingsOf({ stored: [oldState!], steps, unchanged: 0 })[0]!, client);
}

const work = { namespace: busy, jobs: 2, schedules: 1 };

test.each([
  ["leaves the list", [busy, idle], [idle], [work]],
  ["leaves the list, and is empty", [busy, idle], [busy], [{ namespace: idle, jobs: 0, schedules: 0 }]],
  ["only the old selector matches", { selector }, [idle], [work]],
  ["leaves the list, but matches the new selector", [busy], { selector }, []],
])("the work is counted in a namespace that %s", async (_, from, to, expected) =>
  expect(await unserved(from, to)).toEqual(expected),
);

test("a count that is forbidden says so", async () =>
  expect(await unserved([busy], [idle], withoutRights)).toEqual([
    { namespace: busy, failure: expect.stringContaining("forbidden") },
  ]));

test("names that match nothing get a warning, unless the check is forbidden", async () => {
  const config = parseConfig({
    jobNamespaces: [idle],
    ui: { ingressClassName: "ngnix" },
    applicationDefaults: {
      all: {
        driver: { serviceAccount: "sprak" },
        volumes: [{ name: "a", persistentVolumeClaim: { claimName: "tables" } }],
        volumeMounts: [{ name: "a", mountPath: "/a" }],
      },
      namespaces: { misspelt: { image: "a" } },
    },
  });
  const misspelt = expect.stringMatching(`namespaces.misspelt is not a job namespace.*${idle}`);
  expect(await configWarnings(await asAdmin(), config)).toEqual([
    expect.stringMatching(/ui.ingressClassName: "ngnix" .*nginx/),
    misspelt,
    expect.stringMatching(/all.driver.serviceAccount: "sprak" .*\[default/),
    expect.stringContaining(`"tables" is not a PersistentVolumeClaim in ${idle}`),
  ]);
  expect(await configWarnings(await withoutRights(), config)).toEqual([misspelt]);
});
