// The check that the usage totals hold each attempt once.
import { SPARK_USAGE } from "../../operator/api/spark-usage/kind";
import type { KubeClient } from "../../operator/kube/client";
import { Cache } from "../../operator/runtime/cache";
import { silent } from "../support/local-operator";
import { DRIVER_AGE_SECONDS } from "./kubelet";
import type { Witness } from "./witness";

/** What each driver that has started uses. Beside it, the seconds for which it really runs are nothing. */
const ATTEMPT_CORE_SECONDS = DRIVER_AGE_SECONDS * 0.001;

export class TotalsCheck {
  /** The submission IDs that have ever had a checkpoint. */
  private readonly added = new Set<string>();
  private readonly totals: Cache<any, any>;

  constructor(
    private readonly witness: Witness,
    namespace: string,
  ) {
    this.totals = new Cache({ kind: SPARK_USAGE, namespaces: [namespace], view: (object: any) => object });
    this.totals.onChange(({ view }) => view.spec.checkpoints.forEach((each: any) => this.added.add(each.submissionID)));
  }

  start(client: KubeClient) {
    return this.totals.start({ client, log: silent, signal: new AbortController().signal, resyncSeconds: 1e6 });
  }

  /** An attempt may be missing only if its application was deleted, so that a crash could lose what the leader knew. */
  problems() {
    const attempts = this.coreSeconds() / ATTEMPT_CORE_SECONDS;
    const isDeleted = (id: string) => this.witness.deletions.has(this.witness.drivers.get(id)?.application ?? "");
    return [
      ...(Math.abs(attempts - this.added.size) > 0.1
        ? [`the totals hold the usage of ${attempts.toFixed(2)} attempts, and should of ${this.added.size}`]
        : []),
      ...this.missing()
        .filter(({ submissionID }) => this.witness.drivers.has(submissionID) && !isDeleted(submissionID))
        .map(({ submissionID, application }) => `${submissionID} of ${application} is not in the totals`),
    ];
  }

  summary() {
    const recorded = [...this.witness.records.values()].reduce((sum, { usage }) => sum + (usage?.coreSeconds ?? 0), 0);
    const share = ((100 * this.coreSeconds()) / (recorded || 1)).toFixed(2);
    return [
      [this.added.size, `attempts are in the totals, which are ${share}% of the records' usage`],
      [this.missing().length, "recorded attempts are not: their application was deleted, and the leader then died"],
    ] as const;
  }

  private missing() {
    return [...this.witness.records.values()].filter(
      ({ submissionID, usage }) => usage?.coreSeconds > 0 && !this.added.has(submissionID),
    );
  }

  private coreSeconds() {
    const days = [...this.totals.values()].flatMap(({ spec }) => spec.totals.flatMap((each: any) => each.coreSeconds));
    return days.reduce((sum, seconds) => sum + seconds, 0);
  }
}
