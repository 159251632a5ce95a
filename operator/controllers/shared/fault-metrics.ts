import { Gauge, type Registry } from "prom-client";
import type { FaultReason } from "../../core/health";

export interface FaultSample {
  readonly reason: FaultReason;
  readonly namespace: string;
  readonly name: string;
}

type Source = () => Iterable<FaultSample> | Promise<Iterable<FaultSample>>;

/** One gauge for the faults that `spark-operator status` names. Only an object with a fault has a series. */
export class FaultMetrics {
  private readonly sources = new Set<Source>();

  constructor(registry: Registry) {
    const gauge: Gauge = new Gauge({
      name: "spark_operator_fault",
      help: "1 for each object that has a fault, under the reason that spark-operator status gives",
      // Prometheus gives the label `namespace` to the operator's own namespace.
      labelNames: ["reason", "object_namespace", "object"],
      registers: [registry],
      collect: async () => {
        const found = await Promise.all([...this.sources].map(async (source) => [...(await source())]));
        gauge.reset();
        for (const { reason, namespace, name } of found.flat()) gauge.labels(reason, namespace, name).set(1);
      },
    });
  }

  /** Asks the source at each scrape, until the signal fires. */
  track(source: Source, until: AbortSignal): void {
    this.sources.add(source);
    until.addEventListener("abort", () => this.sources.delete(source));
  }
}
