import { Counter, exponentialBuckets, Gauge, Histogram, type Registry } from "prom-client";

export type ReconcileResult = "success" | "requeue_after" | "error";

interface Tracked {
  readonly depth: () => number;
  readonly concurrency: number;
  /** The start time of each reconcile in progress. */
  readonly reconciles: Set<{ startedAt: number }>;
}

/** Reconcile and work queue metrics, under controller-runtime's names, which Kubeflow's dashboard reads. */
export class ControllerMetrics {
  private readonly controllers = new Map<string, Tracked>();
  private unreadableNamespaces: () => Iterable<string> = () => [];
  private readonly adds: Counter;
  private readonly retries: Counter;
  private readonly reconciles: Counter;
  private readonly errors: Counter;
  private readonly queueDuration: Histogram;
  private readonly workDuration: Histogram;
  private readonly reconcileTime: Histogram;

  constructor(registry: Registry) {
    const registers = [registry];
    const queue = { registers, labelNames: ["name", "controller"] };
    const controller = { registers, labelNames: ["controller"] };
    const buckets = exponentialBuckets(0.001, 4, 10);
    this.adds = new Counter({ ...queue, name: "workqueue_adds_total", help: "Keys taken from the queue" });
    this.retries = new Counter({ ...queue, name: "workqueue_retries_total", help: "Keys requeued after a failure" });
    this.queueDuration = new Histogram({
      ...queue,
      buckets,
      name: "workqueue_queue_duration_seconds",
      help: "Time that a key waited in the queue",
    });
    this.workDuration = new Histogram({
      ...queue,
      buckets,
      name: "workqueue_work_duration_seconds",
      help: "Duration of a reconcile",
    });
    this.reconciles = new Counter({
      registers,
      labelNames: ["controller", "result"],
      name: "controller_runtime_reconcile_total",
      help: "Reconciles, by result",
    });
    this.errors = new Counter({
      ...controller,
      name: "controller_runtime_reconcile_errors_total",
      help: "Failed reconciles",
    });
    this.reconcileTime = new Histogram({
      ...controller,
      buckets,
      name: "controller_runtime_reconcile_time_seconds",
      help: "Duration of a reconcile",
    });

    const unreadable: Gauge = new Gauge({
      registers,
      // Prometheus gives the label `namespace` to the operator's own namespace.
      labelNames: ["job_namespace"],
      name: "spark_operator_namespace_unreadable",
      help: "1 for each job namespace that the operator cannot read, and so does not serve",
      collect: () => {
        unreadable.reset();
        for (const namespace of this.unreadableNamespaces()) unreadable.labels(namespace).set(1);
      },
    });

    const ages = ({ reconciles }: Tracked): number[] =>
      [...reconciles].map(({ startedAt }) => (performance.now() - startedAt) / 1000);
    this.gauge({ ...queue, name: "workqueue_depth", help: "Keys waiting in the queue" }, ({ depth }) => depth());
    this.gauge(
      { ...queue, name: "workqueue_unfinished_work_seconds", help: "Total age of the reconciles in progress" },
      (each) => ages(each).reduce((sum, age) => sum + age, 0),
    );
    this.gauge(
      {
        ...queue,
        name: "workqueue_longest_running_processor_seconds",
        help: "Age of the oldest reconcile in progress",
      },
      (each) => Math.max(0, ...ages(each)),
    );
    this.gauge(
      { ...controller, name: "controller_runtime_active_workers", help: "Reconciles in progress" },
      ({ reconciles }) => reconciles.size,
    );
    this.gauge(
      {
        ...controller,
        name: "controller_runtime_max_concurrent_reconciles",
        help: "Maximum number of concurrent reconciles",
      },
      ({ concurrency }) => concurrency,
    );
  }

  /** Reports a controller's queue until the signal fires. */
  track({ name, concurrency }: { name: string; concurrency: number }, depth: () => number, until: AbortSignal): void {
    this.controllers.set(name, { depth, concurrency, reconciles: new Set() });
    until.addEventListener("abort", () => this.controllers.delete(name));
  }

  /** Reports these namespaces as unreadable at each scrape, until the signal fires. */
  trackUnreadable(namespaces: () => Iterable<string>, until: AbortSignal): void {
    this.unreadableNamespaces = namespaces;
    until.addEventListener("abort", () => (this.unreadableNamespaces = () => []));
  }

  /** Records the start of a reconcile, and returns the function to call when it ends. */
  beginReconcile(controller: string, waitedMs: number): (result: ReconcileResult) => void {
    const reconcile = { startedAt: performance.now() };
    const queue = { name: controller, controller };
    const reconciles = this.controllers.get(controller)?.reconciles.add(reconcile);
    this.adds.inc(queue);
    this.queueDuration.observe(queue, waitedMs / 1000);
    return (result) => {
      const seconds = (performance.now() - reconcile.startedAt) / 1000;
      const failures = Number(result === "error");
      reconciles?.delete(reconcile);
      this.workDuration.observe(queue, seconds);
      this.reconcileTime.observe({ controller }, seconds);
      this.reconciles.inc({ controller, result });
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
