import type { V1OwnerReference } from "@kubernetes/client-node";
import { prefixedKind, type Prefixed } from "../../api/group-prefix";
import type { ObjectMeta } from "../../api/kinds";
import { ARGO_TRACKING_LABEL, labelsOf } from "../../api/labels";
import { derivedName } from "../../api/names";
import { SCHEDULED_APPLICATION, type StoredSchedule } from "../../api/scheduled-application/kind";
import type { RoleSpec } from "../../api/spark-application/role";
import type { ApplicationSpec } from "../../api/spark-application/spec";
import { inZone } from "./timetable";

export const NAME_TAKEN = "a SparkApplication that does not belong to this schedule has that name: rename it";

type RunMetadata = ObjectMeta & { name: string; namespace: string };

/** What triggers a run: the time of a tick, or the ID of a manual request. */
export type RunTrigger = number | string;

/** The name comes from the trigger and not the current time, so handling a trigger twice finds the existing run. */
export function runName(scheduleName: string, trigger: RunTrigger): string {
  return derivedName(scheduleName, typeof trigger === "number" ? String(trigger / 1000) : trigger);
}

/** Returns whether a schedule could have given a run this name. Kubeflow's names end in digits too. */
export function isRunName(scheduleName: string, name: string): boolean {
  const [, suffix] = /-(now-[0-9a-f]{8}|\d+)$/.exec(name) ?? [];
  return suffix !== undefined && name === runName(scheduleName, suffix);
}

/** Returns the tick in a run's name. A requested run has none, and Kubeflow's have nanoseconds instead. */
export function tickOf(scheduleName: string, name: string): number | undefined {
  const tick = Number(/-(\d{1,11})$/.exec(name)?.[1]) * 1000;
  return tick >= 0 && name === runName(scheduleName, tick) ? tick : undefined;
}

export function ownerReferenceTo(schedule: StoredSchedule): V1OwnerReference {
  const { apiVersion, kind } = prefixedKind(SCHEDULED_APPLICATION, schedule);
  return { apiVersion, kind, name: schedule.metadata.name, uid: schedule.metadata.uid };
}

/** A run gets none of the schedule's annotations, which hold the schedule's own memory and requests. */
export function runMetadata(schedule: RunMetadata, trigger: RunTrigger, install: Prefixed): RunMetadata {
  const { name, namespace } = schedule;
  const { [ARGO_TRACKING_LABEL]: tracking, ...labels } = schedule.labels ?? {};
  return { name: runName(name, trigger), namespace, labels: { ...labels, [labelsOf(install).scheduleName]: name } };
}

export interface NewRun {
  readonly metadata: RunMetadata;
  readonly spec: ApplicationSpec;
}

/** Builds a run. A requested run has no tick, so its scheduled time is `now`. */
export function buildRun(schedule: StoredSchedule, trigger: RunTrigger, clock: { zone: string; now: number }): NewRun {
  const { metadata, spec } = schedule;
  const ownerReferences = [ownerReferenceTo(schedule)];
  const time = inZone(typeof trigger === "number" ? trigger : clock.now, clock.zone);
  const { driver, executor } = spec.template;
  return {
    metadata: { ...runMetadata(metadata, trigger, schedule), ownerReferences },
    spec: { ...spec.template, driver: withScheduledTime(driver, time), executor: withScheduledTime(executor, time) },
  };
}

/** The variables come first, so that the template's can refer to them. One that the template defines is left to it. */
function withScheduledTime<Spec extends RoleSpec>(role: Spec, time: string): Spec {
  const { env = [], envVars = {} } = role;
  const added = [
    { name: "SPARK_SCHEDULED_TIME", value: time },
    { name: "SPARK_SCHEDULED_DATE", value: time.slice(0, 10) },
  ].filter(({ name }) => !(name in envVars) && !env.some((own) => own.name === name));
  return { ...role, env: [...added, ...env] };
}
