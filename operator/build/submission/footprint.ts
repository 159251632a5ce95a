// What a job's pods take of a cluster, as quotas and schedulers count it.
import type { V1Container, V1PodSpec } from "@kubernetes/client-node";
import { parseQuantity } from "../../api/kubernetes-syntax";
import type { Executors } from "./executor-template";
import { findSparkContainer } from "./pods/spark-container";

/** In cores, bytes or pieces, by resource. */
export type Amounts = Record<string, number>;
type Side = "requests" | "limits";

export const amountOf = (quantity: string | number | undefined): number => parseQuantity(String(quantity ?? 0)) ?? 0;

/** An executor as Spark will make it from the template. */
export function executorSpec({ template, resources }: Executors): V1PodSpec {
  const spark = findSparkContainer(template.spec!.containers, "executor")!;
  // Spark sets these, but for a memory limit that the webhook puts back.
  const own = {
    requests: { ...spark.resources?.requests, ...resources.requests },
    limits: { ...resources.limits, ...spark.resources?.limits },
  };
  return {
    ...template.spec,
    containers: template.spec!.containers.map((each) => (each === spark ? { ...each, resources: own } : each)),
  };
}

function combine(all: Amounts[], join: (left: number, right: number) => number): Amounts {
  const result: Amounts = {};
  for (const [name, amount] of all.flatMap((each) => Object.entries(each)))
    result[name] = join(result[name] ?? 0, amount);
  return result;
}

const sum = (all: Amounts[]): Amounts => combine(all, (left, right) => left + right);

/** A container's request defaults to its limit. */
function ofContainer({ resources: { requests, limits } = {} }: V1Container, side: Side): Amounts {
  const quantities = Object.entries({ ...limits, ...(side === "requests" && requests) });
  return Object.fromEntries(quantities.map(([name, quantity]) => [name, amountOf(quantity)]));
}

/** All that runs at once, or the largest init container with the sidecars that have started before it. */
export function amountsOfPod({ containers, initContainers = [] }: V1PodSpec, side: Side = "requests"): Amounts {
  let sidecars: Amounts = {};
  const stages = initContainers.map((container) => {
    const stage = sum([sidecars, ofContainer(container, side)]);
    if (container.restartPolicy === "Always") sidecars = stage;
    return stage;
  });
  return combine([...stages, sum([sidecars, ...containers.map((each) => ofContainer(each, side))])], Math.max);
}

/** The driver and the executors that it starts with. */
export function amountsOfApplication(driver: V1PodSpec, executors: Executors, side: Side = "requests"): Amounts {
  const each = Object.entries(amountsOfPod(executorSpec(executors), side));
  return sum([
    amountsOfPod(driver, side),
    Object.fromEntries(each.map(([name, amount]) => [name, amount * executors.initialCount])),
  ]);
}

export function asQuantities(amounts: Amounts): Record<string, string> {
  const quantity = (name: string, amount: number): string => {
    if (name === "cpu") return `${Math.round(amount * 1000)}m`;
    return amount % 2 ** 20 === 0 ? `${amount / 2 ** 20}Mi` : String(Math.ceil(amount));
  };
  return Object.fromEntries(
    Object.entries(amounts).flatMap(([name, amount]) => (amount > 0 ? [[name, quantity(name, amount)]] : [])),
  );
}
