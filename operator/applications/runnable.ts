import { InvalidInput, problem } from "../api/invalid-input";
import type { Application } from "../api/spark-application/kind";

/** What is accepted at apply time, as Kubeflow's manifests must be, but cannot run here. */
export function checkRunnable({ spec }: Application): void {
  if (!spec.batchScheduler && !spec.batchSchedulerOptions) return;
  const key = spec.batchScheduler ? "spec.batchScheduler" : "spec.batchSchedulerOptions";
  const remedy = "asks for gang scheduling, which this operator lacks: remove it, and set schedulerName on each role";
  throw new InvalidInput([problem(key, spec.batchScheduler, remedy)]);
}
