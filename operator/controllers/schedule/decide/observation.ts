import type { StoredSchedule } from "../../../api/scheduled-application/kind";
import type { Memory } from "../../../api/scheduled-application/memory";
import type { StoredApplication } from "../../../api/spark-application/kind";
import type { Timetable } from "../../../core/schedule";

/** An application that carries a schedule's label. */
export interface Run extends Omit<StoredApplication, "spec"> {
  /** The run was restored with its result, and is about to get back the status that it ended with. */
  readonly awaitsStatus?: boolean;
}

/** All that a reconcile of a valid schedule decides from. */
export interface Observation {
  readonly schedule: StoredSchedule;
  readonly timetable: Timetable;
  readonly memory: Memory;
  /** Includes the runs of backfills, and applications that the schedule does not own. */
  readonly runs: readonly Run[];
  readonly deletedRuns: readonly Run[];
  readonly now: number;
}
