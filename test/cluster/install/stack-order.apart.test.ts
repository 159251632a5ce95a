// The order in which a stack of many entries comes up. No driver is scheduled.
import { SCHEDULED_APPLICATION } from "../../../operator/api/scheduled-application/kind";
import { INGRESS } from "../../../operator/api/kinds";
import { example, Job } from "../../support/applications";
import { kubectl, sandboxClient, unique } from "../../support/cluster";
import { otherStack } from "../../support/pulumi";

const groupPrefix = unique("trial");
const namespace = `${groupPrefix}-jobs`;
const spec = { ...example("pi").spec, driver: { memory: "512m", schedulerName: "nobody" } };
const names = Array.from({ length: 11 }, (_, index) => `job-${index}`);
const routes = names.map((name) => [name, { application: name, url: `localhost:14040/${groupPrefix}/${name}` }]);
const job = new Job("job-10", namespace, groupPrefix);
let stack: Awaited<ReturnType<typeof otherStack>>;

beforeAll(async () => {
  stack = await otherStack(groupPrefix, {
    crds: { groupPrefix, keepOnDestroy: false },
    namespace: `${groupPrefix}-operator`,
    jobNamespaces: [namespace],
    webhook: { enabled: false },
    ui: { ingressClassName: "nginx", routes: Object.fromEntries(routes) },
    applications: { [job.name]: { spec } },
    schedules: { nightly: { spec: { schedule: "@yearly", template: spec } } },
  });
  await stack.up();
});

afterAll(async () => {
  await stack.destroy();
  await kubectl("delete", "namespace", namespace, "--wait=false");
});

/** Gives the type and name of all that each job's and schedule's object waits for, directly or through its component. */
async function awaitedByJobs() {
  const resources = await stack.resources();
  const awaitedBy = ({ dependencies = [], parent }: any): string[] =>
    resources
      .filter(({ urn }) => urn === parent || dependencies.includes(urn))
      .flatMap((each) => [each.urn.replace(/.*:(\w+)::/, "$1 "), ...awaitedBy(each)]);
  const jobs = resources.filter(({ type }) => /^kubernetes:.*SparkApplication$/.test(type));
  expect(jobs).toHaveLength(2);
  return jobs.map(awaitedBy);
}

test("jobs and schedules wait for every route and for the operator, and no entry stores a list of them", async () => {
  const wanted = [...names.map((name) => `SparkUiIngress ${name}`), "Deployment spark"];
  for (const awaited of await awaitedByJobs()) expect(awaited).toEqual(expect.arrayContaining(wanted));
  const entries = (await stack.resources()).filter(({ urn }) => /::(job-\d+|nightly)$/.test(urn));
  const named = entries.flatMap(({ dependencies = [] }): string[] => dependencies);
  expect(named).toContainEqual(expect.stringContaining(":Barrier::"));
  expect(named.filter((urn) => urn.includes("SparkUiIngress"))).toEqual([]);

  const client = await sandboxClient(groupPrefix);
  const ingresses = await client.list(INGRESS, { namespace });
  const jobs = [await job.read(), await client.get(SCHEDULED_APPLICATION, { namespace, name: "nightly" })];
  const times = (objects: any[]) => objects.map(({ metadata }) => Date.parse(metadata.creationTimestamp));
  expect(ingresses).toHaveLength(names.length);
  expect(Math.min(...times(jobs))).toBeGreaterThanOrEqual(Math.max(...times(ingresses)));
});

test("without routes there is no barrier, and the jobs go on and still wait for the operator", async () => {
  await job.reaches("SUBMITTED");
  const { uid } = (await job.driver()).metadata;
  await stack.up({ ui: undefined });

  expect((await stack.resources()).filter(({ type }) => type.endsWith(":Barrier"))).toEqual([]);
  for (const awaited of await awaitedByJobs()) expect(awaited).toContain("Deployment spark");
  expect((await job.driver()).metadata.uid).toBe(uid);
});
