// The check that every driver has one record, with the right result.
import type { Leaders } from "./leaders";
import type { Driver, Witness } from "./witness";

const LOST = "had no record: deleted with their application, and no leader that knew of them lived to write it";
const UNSEEN =
  "were recorded as STOPPED: they ended, but were deleted with their application before the leader had heard of it";

export class RecordCheck {
  /** The submission IDs of the drivers that the API server accepted, which a witness that had to relist may miss. */
  readonly created = new Set<string>();
  /** The submission IDs of the attempts that met a full quota. One that had its driver by then fails, and is stopped. */
  readonly refused = new Set<string>();
  private readonly lost = new Set<string>();
  private readonly unseen = new Set<string>();

  constructor(
    private readonly witness: Witness,
    private readonly leaders: Leaders,
  ) {}

  /** The records that are not there yet. A leader that knew of a deleted driver for `enoughMs` must have written its. */
  missing(enoughMs: number) {
    const { drivers, records, shownResults, deletions } = this.witness;
    const ofDrivers = [...drivers.values()]
      .filter(({ id }) => !records.has(id) && !this.lost.has(id))
      .flatMap((driver) => {
        const reason = this.whyDue(driver, enoughMs);
        return reason ? [`driver ${driver.id} of ${driver.name} has no record, and ${reason}`] : [];
      });
    const ofSubmissions = [...shownResults]
      .filter(([id, { application }]) => !records.has(id) && !drivers.has(id) && !deletions.has(application))
      .map(([id, { name }]) => `the failed submission ${id} of ${name} has no record`);
    return [...ofDrivers, ...ofSubmissions];
  }

  /** Call this once nothing is missing, so that no later kill is taken for the reason of a loss. */
  closePhase() {
    for (const id of this.witness.drivers.keys()) if (!this.witness.records.has(id)) this.lost.add(id);
  }

  wrong() {
    return [...this.witness.records].flatMap(([id, { application, result }]) => {
      const driver = this.witness.drivers.get(id);
      const shown = this.witness.shownResults.get(id)?.result;
      const wasAttempted = driver || shown || this.created.has(id) || this.refused.has(id);
      if (!wasAttempted) return [`${application} has a record of ${id}, which never ran`];
      if (shown && result !== shown) return [`${id} of ${application} is ${result} in its record, and was ${shown}`];
      if (!driver || this.isRight(driver, result)) return [];
      return [`driver ${id} of ${application} is ${result} in its record, and was ${driver.result ?? "STOPPED"}`];
    });
  }

  summary() {
    const { drivers, records } = this.witness;
    const recorded = [...drivers.keys()].filter((id) => records.has(id)).length;
    return [
      [drivers.size, "drivers"],
      [recorded, "had one record"],
      [[...this.lost].filter((id) => !records.has(id)).length, LOST],
      [this.unseen.size, UNSEEN],
      [records.size - recorded, "more records, of failed submissions"],
    ] as const;
  }

  /** Returns nothing if the driver fell in the one gap that having no finalizers leaves. */
  private whyDue(driver: Driver, enoughMs: number) {
    const deletedAt = this.witness.deletions.get(driver.application);
    if (deletedAt === undefined) return "its application is still there";
    if (driver.goneAt === undefined) return "its pod is still there";
    const last = this.witness.driversOf(driver.name).findLast(({ application }) => application === driver.application);
    if (last !== driver || driver.hasFinishedApplication) return "its application had moved on before its deletion";
    const leader = this.leaders.whoCouldRecord(driver, deletedAt, enoughMs);
    return leader && `the leader ${leader} knew of it`;
  }

  private isRight(driver: Driver, result: string) {
    if (result === (driver.result ?? "STOPPED")) return true;
    if (result === "FAILED") return !driver.result && this.refused.has(driver.id);
    if (result !== "STOPPED") return false;
    const deletedAt = this.witness.deletions.get(driver.application);
    // The pod of a driver that has ended goes at once with its application, and leaves nothing to look at.
    const wentWithApplication = deletedAt !== undefined && deletedAt <= driver.goneAt! + 500;
    if (!wentWithApplication || this.leaders.writerKnewOfEnd(driver, deletedAt)) return false;
    this.unseen.add(driver.id);
    return true;
  }
}
