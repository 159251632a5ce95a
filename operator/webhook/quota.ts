import type { V1ResourceQuota } from "@kubernetes/client-node";
import { InvalidInput } from "../api/invalid-input";
import type { Stored } from "../api/kinds";
import type { Submission } from "../build/submission/build-submission";
import { amountOf, amountsOfApplication } from "../build/submission/footprint";

/** Throws InvalidInput if the driver and initial executors exceed what a quota has left. Scoped quotas are skipped. */
export function checkQuota(submission: Submission, quotas: readonly Stored<V1ResourceQuota>[]): void {
  const problems = quotas
    .filter(({ spec }) => !spec?.scopes?.length && !spec?.scopeSelector)
    .flatMap(({ metadata, spec, status }) =>
      Object.entries(spec?.hard ?? {}).flatMap(([resource, hard]) => {
        const [needed, used] = [amountNeeded(submission, resource), status?.used?.[resource] ?? "0"];
        // Allow a small tolerance, because sums of millicores are not exact in floating point.
        if (needed === 0 || needed + amountOf(used) <= amountOf(hard) + 1e-6) return [];
        const shown = resource.endsWith("memory") ? `${Math.ceil(needed / 2 ** 20)}Mi` : Number(needed.toFixed(3));
        const left = `the ResourceQuota ${metadata.name} allows ${hard}, of which ${used} is used`;
        return {
          message: `the application needs ${shown} of ${resource}, but ${left}: ask for less, or try again later`,
        };
      }),
    );
  if (problems.length > 0) throw new InvalidInput(problems);
}

/**
 * Returns how much of a quota's resource the application needs. A name without a prefix, like `cpu`, means requests.
 */
function amountNeeded({ pod, executors }: Submission, resource: string): number {
  if (resource === "pods" || resource === "count/pods") return 1 + executors.initialCount;
  const amounts = amountsOfApplication(pod.spec!, executors, resource.startsWith("limits.") ? "limits" : "requests");
  return amounts[resource.replace(/^(requests|limits)\./, "")] ?? 0;
}
