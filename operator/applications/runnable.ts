import { InvalidInput, problem } from "../api/invalid-input";
import type { Application } from "../api/spark-application/kind";
import { fieldsNeedingWebhook } from "../pods/webhook-fields";

/** What is accepted at apply time, as Kubeflow's manifests must be, but cannot run here. */
export function checkRunnable({ spec }: Application): void {
  const [patched] = fieldsNeedingWebhook(spec);
  if (patched)
    throw new InvalidInput([`${patched} reaches executors only through a pod webhook, and there is none: remove it`]);
  if (!spec.batchScheduler && !spec.batchSchedulerOptions) return;
  const key = spec.batchScheduler ? "spec.batchScheduler" : "spec.batchSchedulerOptions";
  const remedy = "asks for gang scheduling, which this operator lacks: remove it, and set schedulerName on each role";
  throw new InvalidInput([problem(key, spec.batchScheduler, remedy)]);
}
