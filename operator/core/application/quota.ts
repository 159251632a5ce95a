import type { V1ResourceQuota } from "@kubernetes/client-node";
import { InvalidInput } from "../../api/invalid-input";
import type { Stored } from "../../api/kinds";
import { amountOf, amountsOfApplication, type Submission } from "../submission";

/** An application would fit its namespace's quotas, but others are using too much of one. */
class QuotaFull extends InvalidInput {}

/** How the API server refuses an object for which a quota has no room. Each list is like `cpu=2,pods=1`. */
const EXCEEDED = /exceeded quota: \S+, requested: (\S+), used: \S+, limited: (\S+)/;

/** Returns whether a refusal would be lifted if other applications ended. */
export function isAboutFullQuota(error: Error): boolean {
  if (error instanceof InvalidInput) return error instanceof QuotaFull;
  const [, requested, limited] = EXCEEDED.exec(error.message) ?? [];
  if (!requested) return false;
  const limits = amountsIn(limited!);
  return [...amountsIn(requested)].every(([resource, amount]) => amount <= limits.get(resource)!);
}

function amountsIn(list: string): Map<string, number> {
  const pairs = list.split(",").map((pair) => pair.split("="));
  return new Map(pairs.map(([resource, quantity]) => [resource!, amountOf(quantity)]));
}

/** Throws InvalidInput if the driver and initial executors exceed what a quota has left. Scoped quotas are skipped. */
export function checkQuota(submission: Submission, quotas: readonly Stored<V1ResourceQuota>[]): void {
  const shortfalls = quotas
    .filter(({ spec }) => !spec?.scopes?.length && !spec?.scopeSelector)
    .flatMap(({ metadata, spec, status }) =>
      Object.entries(spec?.hard ?? {}).flatMap(([resource, hard]) => {
        const needed = amountNeeded(submission, resource);
        const used = status?.used?.[resource] ?? "0";
        // Allow a small tolerance, because sums of millicores are not exact in floating point.
        const limit = amountOf(hard) + 1e-6;
        if (needed === 0 || needed + amountOf(used) <= limit) return [];
        const shown = resource.endsWith("memory") ? `${Math.ceil(needed / 2 ** 20)}Mi` : Number(needed.toFixed(3));
        const left = `the ResourceQuota ${metadata.name} allows ${hard}, of which ${used} is used`;
        return {
          couldFit: needed <= limit,
          message: `the application needs ${shown} of ${resource}, but ${left}: ask for less, or try again later`,
        };
      }),
    );
  if (shortfalls.length === 0) return;
  const problems = shortfalls.map(({ message }) => ({ message }));
  throw shortfalls.every(({ couldFit }) => couldFit) ? new QuotaFull(problems) : new InvalidInput(problems);
}

/**
 * Returns how much of a quota's resource the application needs. A name without a prefix, like `cpu`, means requests.
 */
function amountNeeded({ pod, executors }: Submission, resource: string): number {
  if (resource === "pods" || resource === "count/pods") return 1 + executors.initialCount;
  const amounts = amountsOfApplication(pod.spec!, executors, resource.startsWith("limits.") ? "limits" : "requests");
  return amounts[resource.replace(/^(requests|limits)\./, "")] ?? 0;
}
