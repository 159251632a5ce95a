// The steps and checks that the upgrades from every release share.
import { restoredStatus } from "../../operator/core/application";
import { createNamespace, eventually, kubectl } from "./cluster";
import { kubeconfigFor, teamKubeconfig } from "./identities";
import { render } from "./render";
import { Install, UP } from "./upgrade";

export const LIMIT_MS = 1_200_000;

/** Returns a maker of installs, which are removed after the file's tests. */
export function useInstalls() {
  const installs: Install[] = [];
  afterAll(() => Promise.all(installs.map((install) => install.remove())));
  return (options = {}) => installs[installs.push(new Install(options)) - 1]!;
}

/** Has a team deploy the install. It administers the namespaces, which an admin creates, and has no cluster-level right. */
export async function handToTeam(install: Install) {
  Object.assign(install.config, {
    crds: { groupPrefix: install.name, manage: false },
    webhook: { enabled: false },
    batchSchedulers: [],
    previewIdentity: undefined,
  });
  const namespaces = [install.home, ...install.config.jobNamespaces];
  await Promise.all(namespaces.map((namespace) => createNamespace(namespace)));
  install.env = { KUBECONFIG: await teamKubeconfig(namespaces, install.name) };
}

/** The admin's part of an install without cluster-level rights. Returns the directory of the rendered install. */
export async function applyCrds(install: Install, checkout: string) {
  const rendered = await render(install.stackFile(), checkout);
  await kubectl("apply", "--server-side", "--force-conflicts", "-k", `${rendered}/crds`);
  return rendered;
}

/** Runs today's report with the preview identity that the release made, and checks that it finds changes, but no drift or fault. */
export async function reportAsPreviewer(install: Install) {
  const env = { KUBECONFIG: await kubeconfigFor(`${install.name}-spark-operator-preview`, install.home) };
  const { code, stdout, output } = await install.report(".", env);
  if (code !== 2) throw new Error(`exit code ${code}, where 2 means changes:\n${output}`);
  expect(stdout).not.toContain("**Drift");
  const impacts = stdout.split(/^\*\*/m)[0]!.match(/^- .*/gm)!;
  const disruptions = impacts.filter((line) => /^- (\*\*|Restarts|Reruns|Runs|Rotates|Stops|Removes|Moves)/.test(line));
  expect(stdout).not.toContain("unhealthy");
  return { stdout, impacts, disruptions: disruptions.sort() };
}

/**
 * Runs `up` with today's code, and checks that it replaces only the operator's bundle and settings, and the history
 * server's pod. Returns what `up` and the next preview print, and the schedule's first run under the
 * new operator.
 */
export async function upgrade(install: Install, project: string) {
  const before = await install.objects();
  const runsOf = async () =>
    Promise.all(["running", "finished", "shared"].map(async (name) => (await install.job(name).read()).status!));
  const runs = (await runsOf()).map(({ submissionID, applicationState }) => ({ submissionID, applicationState }));
  const witnesses = [
    "Pod/running-driver",
    "Pod/finished-driver",
    "Pod/shared-server",
    "Job/once",
    "Ingress/stable-ui-route",
  ];
  expect(Object.keys(before)).toEqual(expect.arrayContaining(witnesses.map((id) => `${id}@${install.namespace}`)));

  const { output } = await install.pulumi(project, UP);
  // Once a schedule has run under the new operator, that operator has also reconciled everything that it found.
  const nextRun = await install.runSchedule(2);

  const after = await install.objects();
  const operator = `${install.name}-spark-operator`;
  expect(Object.keys(before).filter((id) => after[id] !== before[id])).toEqual([
    expect.stringMatching(/^Pod\/past-/),
    expect.stringMatching(`^Secret/${operator}-bundle-\\w+@${install.home}$`),
    expect.stringMatching(`^ConfigMap/${operator}(-settings-\\w+)?@${install.home}$`),
  ]);
  expect(await runsOf()).toMatchObject(runs);
  await eventually(async () => expect(restoredStatus(await install.job("finished").read())).toMatchObject(runs[1]!));
  return { output, nextRun, nextPreview: (await install.pulumi(project, ["preview", "--expect-no-changes"])).output };
}

export async function expectDestroyed(install: Install) {
  const kinds = "deployments,ingresses,jobs,services,pods";
  const ofTheStack = /past|stable|once|running|finished|shared/;
  await eventually(async () => expect(await install.kubectl("get", kinds, "--output=name")).not.toMatch(ofTheStack));
  expect(await kubectl("get", "deployments,secrets", `--namespace=${install.home}`, "--output=name")).toBe("");
  expect(await install.kubectl("get", "pvc", "--output=name")).toMatch(/past-logs/);
}

export async function expectListed(install: Install, log: string) {
  await eventually(async () => expect(await install.listedLogs()).toContain(log));
}
