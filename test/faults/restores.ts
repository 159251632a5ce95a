// Restores from a dump as a backup tool does: without the status, the UID and the owner references.
import { prefixedKind } from "../../operator/api/group-prefix";
import { ANNOTATIONS } from "../../operator/api/labels";
import { SCHEDULED_APPLICATION } from "../../operator/api/scheduled-application/kind";
import { SPARK_APPLICATION } from "../../operator/api/spark-application/kind";
import { isFinished, stateOf } from "../../operator/api/spark-application/status";
import { pathOf } from "../../operator/kube/client";
import { parkedSpec } from "../support/applications";
import { persist } from "./kubelet";
import type { Life } from "./life";

const RESULT = "sparkoperator.k8s.io/result";

const isReadyToDump = (application: any) =>
  isFinished(stateOf(application?.status)) && application.metadata.annotations?.[RESULT];

async function restore(life: Life, kind: any, { metadata, spec, status }: any, hasStatus: boolean) {
  const { client } = life.world;
  const { name, namespace, labels, annotations } = metadata;
  life.world.count(`${kind.kind} restored ${hasStatus ? "with its status patched in" : "without a status"}`, name);
  await persist(() => client.create(kind, { metadata: { name, namespace, labels, annotations }, spec } as any));
  if (!hasStatus) return;
  await life.random.pause(life.random.pick([0, 500]));
  const path = `${pathOf(prefixedKind(kind, client), metadata)}/status`;
  const contentType = "application/merge-patch+json";
  await persist(() => client.call({ method: "PATCH", path, contentType, body: { status } }));
}

/** The witness reports a driver or a record that the restored application gets. */
async function expectResultKept(life: Life, dump: any, hasStatus: boolean) {
  const { name, uid } = dump.metadata;
  const current = () => life.world.witness.applications.get(dump.metadata);
  const isKept = () => current()?.metadata.uid !== uid && stateOf(current()?.status) === stateOf(dump.status);
  await life.until(`the restored result of ${name}`, isKept);
  // A status that is patched in replaces the conditions.
  const isMarked = () => current().status.conditions?.some(({ type }: any) => type === "Restored");
  if (!hasStatus) await life.until(`the condition Restored on ${name}`, isMarked);
  life.lastChecks.push(() => !(isKept() && isReadyToDump(current())) && `${name} lost its restored result`);
}

export async function restoreApplication(life: Life) {
  await life.create();
  await life.run(life.random.pick([0, 0, 1]));
  await life.until("its result's annotation", () => isReadyToDump(life.application));
  const dump = life.application;
  await life.delete();
  await life.until("its driver's deletion", () => life.drivers[0].goneAt);
  const hasStatus = life.random.pick([false, true]);
  await restore(life, SPARK_APPLICATION, dump, hasStatus);
  await expectResultKept(life, dump, hasStatus);
}

export async function restoreSchedule(life: Life) {
  const { client, witness } = life.world;
  const isRun = (name: string) => name.startsWith(`${life.ref.name}-`);
  const runs = () => [...witness.applications.values()].filter(({ metadata }) => isRun(metadata.name));
  const schedule = () => witness.schedules.get(life.ref);
  life.runEveryDriver();
  const spec = { schedule: "@every 2s", successfulRunHistoryLimit: 100, template: parkedSpec() };
  await persist(() => client.create(SCHEDULED_APPLICATION, { metadata: life.ref, spec } as any));
  await life.until("a run", () => runs().length > 0);
  // Once it is suspended, any new run is a wrong one.
  const request = { metadata: { annotations: { [ANNOTATIONS.runNow]: "before the dump" } }, spec: { suspend: true } };
  await life.patch(request, SCHEDULED_APPLICATION);
  await life.until("the end of every run", () => {
    const { observedRunNow, lastRunName } = schedule()?.status ?? {};
    const hasLast = runs().some(({ metadata }) => metadata.name === lastRunName);
    return observedRunNow && hasLast && runs().every(isReadyToDump);
  });
  const dump = { schedule: schedule(), runs: runs() };
  await life.delete(SCHEDULED_APPLICATION);
  await life.until("its runs' deletion", () => runs().length === 0);

  const hasStatus = life.random.pick([false, true]);
  const steps = dump.runs.map((run) => () => restore(life, SPARK_APPLICATION, run, hasStatus));
  steps.splice(life.random.pick([0, steps.length]), 0, () =>
    restore(life, SCHEDULED_APPLICATION, dump.schedule, hasStatus),
  );
  for (const step of steps) await step();
  for (const run of dump.runs) await expectResultKept(life, run, hasStatus);
  const isTakenBack = ({ metadata }: any) => metadata.ownerReferences?.[0].uid === schedule()?.metadata.uid;
  await life.until("owning its restored runs", () => schedule()?.status && runs().every(isTakenBack));
  life.lastChecks.push(() => runs().length > dump.runs.length && `the restored ${life.ref.name} started a run`);
}
