import { isOwnedBy } from "../../../api/kinds";
import { labelsOf } from "../../../api/labels";
import type { StoredSchedule } from "../../../api/scheduled-application/kind";
import { SPARK_APPLICATION } from "../../../api/spark-application/kind";
import { stateOf } from "../../../api/spark-application/status";
import { RESULT_ANNOTATION } from "../../../core/application";
import type { KubeReader } from "../../../kube/client";
import { keyOf } from "../../../runtime/keys";
import type { ApplicationCache } from "../../shared/application-cache";
import type { Run } from "../decide/observation";

/** Finds the applications that carry a schedule's label, and tells the schedule when one of them changes. */
export class RunIndex {
  private readonly names = new Map<string, Set<string>>();
  private readonly deleted = new Map<string, Run[]>();

  constructor(
    private readonly applications: ApplicationCache,
    onChange: (scheduleKey: string) => void,
  ) {
    applications.onChange(({ view, previous, deleted }) => {
      const key = scheduleKeyOf(view);
      const formerKey = previous && scheduleKeyOf(previous);
      if (formerKey) this.remove(formerKey, view.metadata.name);
      if (!key) return;
      if (deleted) this.noteDeletion(key, view);
      else this.names.set(key, (this.names.get(key) ?? new Set<string>()).add(view.metadata.name));
      if (deleted || !previous || progressOf(view) !== progressOf(previous)) onChange(key);
    });
  }

  async runsOf(client: KubeReader, { metadata }: StoredSchedule): Promise<Run[]> {
    const { namespace } = metadata;
    const runs: Run[] = [...(this.names.get(keyOf(metadata)) ?? [])].flatMap(
      (name) => this.applications.get({ namespace, name }) ?? [],
    );
    const observed: Run[] = [];
    for (const run of runs) {
      const whole = run.status ? undefined : await client.get(SPARK_APPLICATION, run.metadata);
      observed.push({ ...run, awaitsStatus: whole?.metadata.annotations?.[RESULT_ANNOTATION] !== undefined });
    }
    return observed;
  }

  /** Returns the last state of each run that has been deleted since the last successful reconcile. */
  deletedRunsOf({ metadata }: StoredSchedule): Run[] {
    return (this.deleted.get(keyOf(metadata)) ?? []).filter((run) => isOwnedBy(run.metadata, metadata));
  }

  /** Returns a function that forgets the deletions so far. Call it once the schedule's memory holds them. */
  deletionsSoFar(scheduleKey: string): () => void {
    const count = this.deleted.get(scheduleKey)?.length ?? 0;
    return () => {
      const later = this.deleted.get(scheduleKey)?.slice(count) ?? [];
      if (later.length > 0) this.deleted.set(scheduleKey, later);
      else this.deleted.delete(scheduleKey);
    };
  }

  /** A time to live can delete a run before its schedule has seen how it ended. */
  private noteDeletion(key: string, { groupPrefix, metadata, status }: Run): void {
    this.deleted.set(key, [...(this.deleted.get(key) ?? []), { groupPrefix, metadata, status }]);
  }

  private remove(key: string, name: string): void {
    const names = this.names.get(key);
    if (names?.delete(name) && names.size === 0) this.names.delete(key);
  }
}

function scheduleKeyOf(run: Run): string | undefined {
  const { metadata } = run;
  const name = metadata.labels?.[labelsOf(run).scheduleName];
  return name && keyOf({ namespace: metadata.namespace, name });
}

function progressOf({ metadata, status }: Run): string {
  return [stateOf(status), ...(metadata.ownerReferences ?? []).map(({ uid }) => uid)].join();
}
