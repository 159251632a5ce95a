import { prefixedKind, type Prefixed } from "../api/group-prefix";
import type { ObjectMeta } from "../api/kinds";
import { labelsOf } from "../api/labels";
import { derivedName } from "../api/names";
import { SCHEDULED_APPLICATION, type StoredSchedule } from "../api/scheduled-application";

type RunMetadata = ObjectMeta & { name: string; namespace: string };

/** Named after its tick and not after the clock, so that a tick which is handled twice meets its own run. */
export function runName(scheduleName: string, tick: number): string {
  return derivedName(scheduleName, String(tick / 1000));
}

export function runMetadata(schedule: RunMetadata, tick: number, install: Prefixed): RunMetadata {
  const { name, namespace, labels } = schedule;
  return { name: runName(name, tick), namespace, labels: { ...labels, [labelsOf(install).scheduleName]: name } };
}

export function buildRun(schedule: StoredSchedule, tick: number): { metadata: RunMetadata; spec: object } {
  const { metadata, spec } = schedule;
  const { apiVersion, kind } = prefixedKind(SCHEDULED_APPLICATION, schedule);
  const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid }];
  return { metadata: { ...runMetadata(metadata, tick, schedule), ownerReferences }, spec: spec.template };
}
