import { Counter, exponentialBuckets, Gauge, Histogram, type Registry } from "prom-client";

export type ReconcileResult = "success" | "requeue_after" | "error";

interface Tracked {
  readonly depth: () => number;
  readonly concurrency: number;
  /** When each pass under way began. */
  readonly passes: Set<{ began: number }>;
}

/** The controllers' own work, under controller-runtime's names, which Kubeflow's dashboard reads. */
export class ControllerMetrics {
  private readonly controllers = new Map<string, Tracked>();
  private readonly adds: Counter;
  private readonly retries: Counter;
  private readonly passes: Counter;
  private readonly errors: Counter;
  private readonly waiting: Histogram;
  private readonly working: Histogram;
  private readonly reconciling: Histogram;

  constructor(registry: Registry) {
    const registers = [registry];
    const queue = { registers, labelNames: ["name", "controller"] };
    const controller = { registers, labelNames: ["controller"] };
    const buckets = exponentialBuckets(0.001, 4, 10);
    this.adds = new Counter({ ...queue, name: "workqueue_adds_total", help: "Keys that have gone through the queue" });
    this.retries = new Counter({ ...queue, name: "workqueue_retries_total", help: "Keys put back after a failure" });
    this.waiting = new Histogram({
      ...queue,
      buckets,
      name: "workqueue_queue_duration_seconds",
      help: "Time that a key waited",
    });
    this.working = new Histogram({
      ...queue,
      buckets,
      name: "workqueue_work_duration_seconds",
      help: "Time that a pass took",
    });
    this.passes = new Counter({
      registers,
      labelNames: ["controller", "result"],
      name: "controller_runtime_reconcile_total",
      help: "Passes",
    });
    this.errors = new Counter({
      ...controller,
      name: "controller_runtime_reconcile_errors_total",
      help: "Failed passes",
    });
    this.reconciling = new Histogram({
      ...controller,
      buckets,
      name: "controller_runtime_reconcile_time_seconds",
      help: "Time that a pass took",
    });

    const ages = ({ passes }: Tracked): number[] => [...passes].map(({ began }) => (performance.now() - began) / 1000);
    this.gauge({ ...queue, name: "workqueue_depth", help: "Keys waiting" }, ({ depth }) => depth());
    this.gauge(
      { ...queue, name: "workqueue_unfinished_work_seconds", help: "Summed age of the passes under way" },
      (each) => ages(each).reduce((sum, age) => sum + age, 0),
    );
    this.gauge(
      { ...queue, name: "workqueue_longest_running_processor_seconds", help: "Age of the oldest pass under way" },
      (each) => Math.max(0, ...ages(each)),
    );
    this.gauge(
      { ...controller, name: "controller_runtime_active_workers", help: "Passes under way" },
      ({ passes }) => passes.size,
    );
    this.gauge(
      { ...controller, name: "controller_runtime_max_concurrent_reconciles", help: "Most passes at once" },
      ({ concurrency }) => concurrency,
    );
  }

  /** Reports a controller's queue until the signal fires. */
  track({ name, concurrency }: { name: string; concurrency: number }, depth: () => number, until: AbortSignal): void {
    this.controllers.set(name, { depth, concurrency, passes: new Set() });
    until.addEventListener("abort", () => this.controllers.delete(name));
  }

  /** Gives the function to call when the pass ends. */
  beginReconcile(controller: string, waitedMs: number): (result: ReconcileResult) => void {
    const [pass, queue] = [{ began: performance.now() }, { name: controller, controller }];
    const passes = this.controllers.get(controller)?.passes.add(pass);
    this.adds.inc(queue);
    this.waiting.observe(queue, waitedMs / 1000);
    return (result) => {
      const [seconds, failures] = [(performance.now() - pass.began) / 1000, Number(result === "error")];
      passes?.delete(pass);
      this.working.observe(queue, seconds);
      this.reconciling.observe({ controller }, seconds);
      this.passes.inc({ controller, result });
      this.errors.inc({ controller }, failures);
      this.retries.inc(queue, failures);
    };
  }

  private gauge(
    options: { name: string; help: string; labelNames: string[]; registers: Registry[] },
    read: (tracked: Tracked) => number,
  ): void {
    const gauge: Gauge = new Gauge({
      ...options,
      collect: () => {
        gauge.reset();
        for (const [name, tracked] of this.controllers)
          gauge.labels(...options.labelNames.map(() => name)).set(read(tracked));
      },
    });
  }
}
