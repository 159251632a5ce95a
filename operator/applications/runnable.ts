import { InvalidInput, problem } from "../api/invalid-input";
import type { Application } from "../api/spark-application/kind";
import { fieldsNeedingWebhook } from "../pods/webhook-fields";
import type { OperatorSettings } from "../settings";

/** What is accepted at apply time, as Kubeflow's manifests must be, but cannot run here. */
export function checkRunnable({ spec }: Application, { webhook }: Pick<OperatorSettings, "webhook">): void {
  const patched = webhook ? [] : fieldsNeedingWebhook(spec);
  const needsWebhook =
    "reaches executors only through the pod webhook: remove it, or have the stack turn webhook.enabled on";
  if (patched.length > 0) throw new InvalidInput(patched.map((key) => `${key} ${needsWebhook}`));
  if (!spec.batchScheduler && !spec.batchSchedulerOptions) return;
  const key = spec.batchScheduler ? "spec.batchScheduler" : "spec.batchSchedulerOptions";
  const remedy = "asks for gang scheduling, which this operator lacks: remove it, and set schedulerName on each role";
  throw new InvalidInput([problem(key, spec.batchScheduler, remedy)]);
}
