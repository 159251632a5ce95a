import { prefixedKind, type Prefixed } from "../../api/group-prefix";
import type { ObjectMeta } from "../../api/kinds";
import { labelsOf } from "../../api/labels";
import { derivedName } from "../../api/names";
import { SCHEDULED_APPLICATION, type StoredSchedule } from "../../api/scheduled-application/kind";

type RunMetadata = ObjectMeta & { name: string; namespace: string };

/** What a run is started for: a tick, or the ID of a request by hand. */
export type Occasion = number | string;

/** Named after its occasion and not after the clock, so that one which is handled twice meets its own run. */
export function runName(scheduleName: string, occasion: Occasion): string {
  return derivedName(scheduleName, typeof occasion === "number" ? String(occasion / 1000) : occasion);
}

export function runMetadata(schedule: RunMetadata, occasion: Occasion, install: Prefixed): RunMetadata {
  const { name, namespace, labels } = schedule;
  return { name: runName(name, occasion), namespace, labels: { ...labels, [labelsOf(install).scheduleName]: name } };
}

export function buildRun(schedule: StoredSchedule, occasion: Occasion): { metadata: RunMetadata; spec: object } {
  const { metadata, spec } = schedule;
  const { apiVersion, kind } = prefixedKind(SCHEDULED_APPLICATION, schedule);
  const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid }];
  return { metadata: { ...runMetadata(metadata, occasion, schedule), ownerReferences }, spec: spec.template };
}
