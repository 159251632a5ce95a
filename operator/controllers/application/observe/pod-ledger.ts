import type { ExecutorState } from "../../../api/spark-application/status";
import { keyOf } from "../../../runtime/keys";
import type { PodView } from "./pod-view";

export interface TrackedPod extends PodView {
  /** True if the pod no longer exists. The ledger keeps it only until the application's status has recorded its end. */
  readonly isGone: boolean;
  readonly executorState: ExecutorState;
  /** When the pod was first seen to have ended or gone, in epoch milliseconds. */
  readonly seenEndedAt?: number;
}

/**
 * Tracks each application's pods. It keeps what a cache of live pods would lose between two reconciles: how a deleted
 * pod ended, and whether an executor failed before or after Spark deleted it.
 */
export class PodLedger {
  private readonly byApplication = new Map<string, Map<string, TrackedPod>>();

  /** Records a pod's latest state, and returns the key of its application. */
  record(view: PodView, isGone: boolean, now = Date.now()): string {
    const key = keyOf({ namespace: view.metadata.namespace, name: view.applicationName });
    const pods = this.byApplication.get(key) ?? new Map<string, TrackedPod>();
    this.byApplication.set(key, pods.set(view.metadata.uid, track(view, isGone, now, pods.get(view.metadata.uid))));
    return key;
  }

  podsOf(key: string): TrackedPod[] {
    return [...(this.byApplication.get(key)?.values() ?? [])];
  }

  /** Drops the pods in `recorded` that were already gone when the caller read them. */
  forget(key: string, recorded: readonly TrackedPod[]): void {
    const pods = this.byApplication.get(key);
    for (const { isGone, metadata } of recorded) if (isGone) pods?.delete(metadata.uid);
    if (pods?.size === 0) this.byApplication.delete(key);
  }
}

function track(view: PodView, isGone: boolean, now: number, earlier: Partial<TrackedPod> = {}): TrackedPod {
  const seenEndedAt = earlier.seenEndedAt ?? (isGone || view.ending ? now : undefined);
  const { executorState: state } = earlier;
  const executorState = state === "COMPLETED" || state === "FAILED" ? state : executorStateOf(view, isGone);
  // A failed executor keeps the ending that it had before Spark deleted it.
  const ending = state === "FAILED" ? earlier.ending : view.ending;
  return { ...view, isGone, executorState, ending, seenEndedAt };
}

function executorStateOf({ phase, ending, isDeletedDeliberately }: PodView, isGone: boolean): ExecutorState {
  if (isDeletedDeliberately) return "COMPLETED";
  if (ending) return ending.succeeded ? "COMPLETED" : "FAILED";
  if (isGone) return "UNKNOWN";
  return phase === "Pending" || phase === "Running" ? (phase.toUpperCase() as ExecutorState) : "UNKNOWN";
}
