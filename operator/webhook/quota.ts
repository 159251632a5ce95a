import type { V1Container, V1ResourceQuota } from "@kubernetes/client-node";
import { InvalidInput } from "../api/invalid-input";
import type { Stored } from "../api/kinds";
import { findSparkContainer } from "../pods/spark-container";
import type { Submission } from "../submission/build-submission";
import { parseQuantity } from "../submission/kubernetes-syntax";

const amountOf = (quantity: string | number | undefined): number => parseQuantity(String(quantity ?? 0)) ?? 0;

/** Refuses an application whose driver and first executors do not fit what a quota has left. Scoped quotas are skipped. */
export function checkQuota(submission: Submission, quotas: readonly Stored<V1ResourceQuota>[]): void {
  const problems = quotas
    .filter(({ spec }) => !spec?.scopes?.length && !spec?.scopeSelector)
    .flatMap(({ metadata, spec, status }) =>
      Object.entries(spec?.hard ?? {}).flatMap(([resource, hard]) => {
        const [needed, used] = [need(submission, resource), status?.used?.[resource] ?? "0"];
        // Sums of millicores are not exact in binary.
        if (needed === 0 || needed + amountOf(used) <= amountOf(hard) + 1e-6) return [];
        const shown = resource.endsWith("memory") ? `${Math.ceil(needed / 2 ** 20)}Mi` : Number(needed.toFixed(3));
        const left = `the ResourceQuota ${metadata.name} allows ${hard}, of which ${used} is used`;
        return `the application needs ${shown} of ${resource}, but ${left}: ask for less, or try again later`;
      }),
    );
  if (problems.length > 0) throw new InvalidInput(problems);
}

function need({ pod, executors }: Submission, resource: string): number {
  const { template, resources, initialCount } = executors;
  if (resource === "pods" || resource === "count/pods") return 1 + initialCount;
  const spark = findSparkContainer(template.spec!.containers, "executor")!;
  // Spark sets these, but for a memory limit that the webhook puts back.
  const limits = { ...resources.limits, ...spark.resources?.limits };
  const executor = template.spec!.containers.map((each) =>
    each === spark ? { ...each, resources: { ...resources, limits } } : each,
  );
  return total(pod.spec!.containers, resource) + initialCount * total(executor, resource);
}

/** A quota's bare `cpu` means the request, and a container's request defaults to its limit. */
function total(containers: readonly V1Container[], resource: string): number {
  const name = resource.replace(/^(requests|limits)\./, "");
  const amounts = containers.map(({ resources: { requests = {}, limits = {} } = {} }) =>
    amountOf(resource.startsWith("limits.") ? limits[name] : (requests[name] ?? limits[name])),
  );
  return amounts.reduce((sum, amount) => sum + amount, 0);
}
