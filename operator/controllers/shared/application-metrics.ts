import { Counter, exponentialBuckets, Gauge, Histogram, linearBuckets, Summary, type Registry } from "prom-client";
import type { MetricsSettings } from "../../api/install/options";
import type { StoredApplication } from "../../api/spark-application/kind";
import type { Usage } from "../../api/spark-application/run-figures";
import { stateOf, type ApplicationState, type ApplicationStatus } from "../../api/spark-application/status";
import { restartsOf, waitOf } from "../../core/health";
import { FaultMetrics, type FaultSample } from "./fault-metrics";
import { ScheduleMetrics } from "./schedule-metrics";

type Labels = Record<string, string>;
type Transition = (labels: Labels, application: StoredApplication, status: ApplicationStatus) => void;

/** A namespace's applications can create this many sets of label values. Later sets are all reported as `Other`. */
const MAX_LABEL_SETS = 200;

const TROUBLES = {
  lostNode: { name: "driver_node_lost", help: "1 while a driver's node is lost", labelNames: ["node", "driver"] },
  stalled: { name: "application_stalled", help: "1 while a run has stalled for its stallSeconds", labelNames: [] },
};

/** What one application adds to each gauge. */
export interface GaugeSample extends Record<"application" | "executor", { labels: Labels; value: number }> {
  readonly restarts?: Restarts;
  readonly wait?: FaultSample & { readonly stuckFrom: number };
  /** The labels of each gauge in `TROUBLES` that the application is in. */
  readonly lostNode?: Labels;
  readonly stalled?: Labels;
}

/** An application's series of failed or very short runs, while it is being retried. */
interface Restarts {
  readonly labels: { job_namespace: string; application: string };
  readonly count: number;
  /** When the current run will have lasted long enough to end the series, in epoch milliseconds. */
  readonly endsAt: number;
}

const validName = (text: string): string => text.replace(/\W/g, "_");
const secondsBetween = (from: string | null | undefined, to: number): number =>
  Math.max(0, (to - Date.parse(from!)) / 1000);

function restartSample(application: StoredApplication): Restarts | undefined {
  const { namespace, name } = application.metadata;
  const restarts = restartsOf(application);
  return restarts && { labels: { job_namespace: namespace, application: name }, ...restarts };
}

function waitSample(application: StoredApplication): GaugeSample["wait"] {
  const { namespace, name } = application.metadata;
  const wait = waitOf(application);
  return wait && { reason: "ApplicationStuck", namespace, name, stuckFrom: wait.stuckFrom };
}

function troublesOf({ metadata, status = {} }: StoredApplication): Pick<GaugeSample, keyof typeof TROUBLES> {
  const labels = { job_namespace: metadata.namespace, application: metadata.name };
  return {
    ...(status.lostNode && {
      lostNode: { ...labels, node: status.lostNode, driver: status.driverInfo?.podName ?? "" },
    }),
    ...(status.stall && { stalled: labels }),
  };
}

/** Application and executor metrics, under Kubeflow's names. Only the leader updates them. */
export class ApplicationMetrics {
  readonly schedules: ScheduleMetrics;
  readonly faults: FaultMetrics;
  private samples: () => Iterable<GaugeSample> = () => [];
  /** The label sets in use by namespace, keyed by their JSON. A series stays in memory once it exists. */
  private readonly labelSets = new Map<string, Map<string, Labels>>();
  private readonly added: Counter;
  private readonly onEntering: Partial<Record<ApplicationState, Transition>>;
  private readonly usage: Record<keyof Usage, Counter>;
  private readonly executorEnds: Record<string, Counter>;

  constructor(
    private readonly registry: Registry,
    private readonly settings: Pick<MetricsSettings, "prefix" | "labels">,
  ) {
    const counter = (name: string, help: string): Counter => new Counter(this.options(name, help));
    const submitted = counter("spark_application_submit_count", "Drivers created");
    const refused = counter("spark_application_failed_submission_count", "Submissions that failed");
    const submitLatency = this.latencyMetrics("submit", "SUBMITTED", exponentialBuckets(0.5, 2, 10));
    this.schedules = new ScheduleMetrics(registry);
    this.faults = new FaultMetrics(registry);
    this.added = counter("spark_application_count", "Applications added");
    this.onEntering = {
      SUBMITTED: (labels, ...rest) => {
        submitted.inc(labels);
        submitLatency(labels, ...rest);
      },
      SUBMISSION_FAILED: (labels) => refused.inc(labels),
      RUNNING: this.latencyMetrics("start", "RUNNING", linearBuckets(30, 30, 10)),
      COMPLETED: this.completionMetrics("success", "completed"),
      FAILED: this.completionMetrics("failure", "failed"),
    };
    this.executorEnds = {
      COMPLETED: counter("spark_executor_success_count", "Executors that completed"),
      FAILED: counter("spark_executor_failure_count", "Executors that failed"),
    };
    const byNamespace = (name: string, help: string): Counter =>
      new Counter({ ...this.options(`spark_application_${name}_total`, help), labelNames: ["job_namespace"] });
    this.usage = {
      coreSeconds: byNamespace("core_seconds", "Requested cores times the pods' lifetimes"),
      memoryGiBSeconds: byNamespace("memory_gib_seconds", "Requested GiB times the pods' lifetimes"),
      cost: byNamespace("cost", "Usage at the stack's rates"),
    };
    this.gauge("spark_application_running_count", "Applications running", "application");
    this.gauge("spark_executor_running_count", "Executors running", "executor");
    const restarts: Gauge = new Gauge({
      name: "spark_operator_application_consecutive_failures",
      help: "Failed or very short runs in a row, of an application that is being retried",
      labelNames: ["job_namespace", "application"],
      registers: [registry],
      collect: () => {
        restarts.reset();
        for (const { restarts: series } of this.samples())
          if (series && Date.now() < series.endsAt) restarts.set(series.labels, series.count);
      },
    });
    this.troubleGauge("lostNode");
    this.troubleGauge("stalled");
  }

  /** Computes the gauges from these samples at each scrape, so that they are correct after a restart too. */
  track(samples: () => Iterable<GaugeSample>, until: AbortSignal): void {
    this.samples = samples;
    until.addEventListener("abort", () => (this.samples = () => []));
  }

  stuckApplications(): FaultSample[] {
    return [...this.samples()].flatMap(({ wait }) => (wait && Date.now() >= wait.stuckFrom ? wait : []));
  }

  sampleOf(application: StoredApplication): GaugeSample {
    const { status } = application;
    const executors = Object.values(status?.executorState ?? {}).filter((state) => state === "RUNNING");
    return {
      application: { labels: this.labelsOf(application, "application"), value: Number(stateOf(status) === "RUNNING") },
      executor: { labels: this.labelsOf(application, "executor"), value: executors.length },
      restarts: restartSample(application),
      wait: waitSample(application),
      ...troublesOf(application),
    };
  }

  /** Counts a status change. Call it only after the status has been written. */
  count(application: StoredApplication, status: ApplicationStatus): void {
    const from = stateOf(application.status);
    const to = stateOf(status);
    const labels = this.labelsOf(application, "application");
    if (from === "") this.added.inc(labels);
    // Returning from `UNKNOWN` only means that the driver's node is reachable again, so it is not a second start.
    const isReturn = from === "UNKNOWN" && (to === "SUBMITTED" || to === "RUNNING");
    if (from !== to && !isReturn) this.onEntering[to]?.(labels, application, status);
    this.countExecutors(application, status);
    this.countUsage(application, status);
  }

  private countUsage({ metadata, status: previous }: StoredApplication, { usage }: ApplicationStatus): void {
    for (const [figure, counter] of Object.entries(this.usage) as [keyof Usage, Counter][]) {
      const growth = (usage?.[figure] ?? 0) - (previous?.usage?.[figure] ?? 0);
      if (growth > 0) counter.inc({ job_namespace: metadata.namespace }, growth);
    }
  }

  private countExecutors(application: StoredApplication, status: ApplicationStatus): void {
    for (const [name, state] of Object.entries(status.executorState ?? {})) {
      if (application.status?.executorState?.[name] !== state)
        this.executorEnds[state]?.inc(this.labelsOf(application, "executor"));
    }
  }

  private options(
    name: string,
    help: string,
  ): { name: string; help: string; labelNames: string[]; registers: Registry[] } {
    const { prefix, labels } = this.settings;
    return {
      name: validName(prefix + name),
      help,
      labelNames: [...new Set(labels.map(validName))],
      registers: [this.registry],
    };
  }

  private labelsOf({ metadata, spec }: StoredApplication, of: "application" | "executor"): Labels {
    const own = Object.entries({ ...metadata.labels, ...(of === "executor" && spec.executor?.labels) });
    const values = new Map([
      ["namespace", metadata.namespace],
      ...own.map(([key, value]) => [validName(key), value] as const),
    ]);
    const names = this.settings.labels.map(validName);
    const labels = Object.fromEntries(names.map((name) => [name, values.get(name)?.slice(0, 63) ?? "Unknown"]));
    return (
      this.admit(metadata.namespace, JSON.stringify(labels)) ??
      Object.fromEntries(names.map((name) => [name, name === "namespace" ? metadata.namespace : "Other"]))
    );
  }

  /** Returns the namespace's one copy of a label set, or undefined if the set is new and the namespace has too many. */
  private admit(namespace: string, json: string): Labels | undefined {
    const sets = this.labelSets.get(namespace) ?? new Map<string, Labels>();
    if (!sets.has(json) && sets.size < MAX_LABEL_SETS)
      this.labelSets.set(namespace, sets.set(json, JSON.parse(json) as Labels));
    return sets.get(json);
  }

  /** Measures the time from an application's creation to a state, for its first run only. */
  private latencyMetrics(stage: string, state: string, buckets: number[]): Transition {
    const name = `spark_application_${stage}_latency_seconds`;
    const help = `Time from creation to ${state}`;
    const summary = new Summary({ ...this.options(name, help), percentiles: [] });
    const histogram = new Histogram({ ...this.options(`${name}_histogram`, help), buckets });
    return (labels, { metadata }, { runNumber }) => {
      if (runNumber !== 1) return;
      for (const metric of [summary, histogram])
        metric.observe(labels, secondsBetween(metadata.creationTimestamp, Date.now()));
    };
  }

  private completionMetrics(result: string, verb: string): Transition {
    const counter = new Counter(this.options(`spark_application_${result}_count`, `Applications that ${verb}`));
    const help = `Time from the last submission to the end, of applications that ${verb}`;
    const summary = new Summary({
      ...this.options(`spark_application_${result}_execution_time_seconds`, help),
      percentiles: [],
    });
    return (labels, application, { lastSubmissionAttemptTime, terminationTime }) => {
      counter.inc(labels);
      if (lastSubmissionAttemptTime)
        summary.observe(labels, secondsBetween(lastSubmissionAttemptTime, Date.parse(terminationTime!)));
    };
  }

  private troubleGauge(trouble: keyof typeof TROUBLES): void {
    const { name, help, labelNames } = TROUBLES[trouble];
    const gauge: Gauge = new Gauge({
      name: `spark_operator_${name}`,
      help,
      labelNames: ["job_namespace", "application", ...labelNames],
      registers: [this.registry],
      collect: () => {
        gauge.reset();
        for (const { [trouble]: labels } of this.samples()) if (labels) gauge.set(labels, 1);
      },
    });
  }

  private gauge(name: string, help: string, of: "application" | "executor"): void {
    const gauge: Gauge = new Gauge({
      ...this.options(name, help),
      collect: () => {
        gauge.reset();
        for (const sample of this.samples()) gauge.inc(sample[of].labels, sample[of].value);
      },
    });
  }
}
