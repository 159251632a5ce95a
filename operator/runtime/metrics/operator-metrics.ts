import { Registry } from "prom-client";
import type { MetricsSettings } from "../../api/install/settings";
import { ApplicationMetrics } from "./application-metrics";
import { ControllerMetrics } from "./controller-metrics";

export interface OperatorMetrics {
  readonly registry: Registry;
  readonly applications: ApplicationMetrics;
  readonly controllers: ControllerMetrics;
}

/** One set for the life of the process, so that counters go on from one term of office to the next. */
export function operatorMetrics(settings: MetricsSettings | undefined): OperatorMetrics {
  const registry = new Registry();
  const applications = new ApplicationMetrics(registry, settings ?? { prefix: "", labels: [] });
  return { registry, applications, controllers: new ControllerMetrics(registry) };
}
