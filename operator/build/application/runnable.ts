import type { OperatorSettings } from "../../api/install/settings";
import { InvalidInput, refuse } from "../../api/invalid-input";
import type { Application } from "../../api/spark-application/kind";
import { fieldsNeedingWebhook } from "../submission/pods/webhook-fields";

/** What is accepted at apply time, as Kubeflow's manifests must be, but cannot run here. */
export function checkRunnable(
  { spec }: Application,
  { webhook, batchSchedulers }: Pick<OperatorSettings, "webhook" | "batchSchedulers">,
): void {
  const patched = webhook ? [] : fieldsNeedingWebhook(spec);
  const needsWebhook =
    "reaches executors only through the pod webhook: remove it, or have the stack turn webhook.enabled on";
  if (patched.length > 0) throw new InvalidInput(patched.map((key) => `${key} ${needsWebhook}`));
  if (spec.batchScheduler && !batchSchedulers.includes(spec.batchScheduler)) {
    refuse(
      "spec.batchScheduler",
      spec.batchScheduler,
      `is not among the stack's batchSchedulers: use one of [${batchSchedulers.join(", ")}]`,
    );
  }
}
