import { Counter, Registry } from "prom-client";
import type { MetricsSettings } from "../api/install/options";
import { isApiError } from "../kube/api-error";
import type { Transport } from "../kube/transport";
import { ApplicationMetrics } from "./shared/application-metrics";
import { ControllerMetrics } from "../runtime/controller-metrics";

export interface OperatorMetrics {
  readonly registry: Registry;
  readonly applications: ApplicationMetrics;
  readonly controllers: ControllerMetrics;
}

/** Call this once per process, so that counters keep their values when leadership is lost and regained. */
export function operatorMetrics(settings: MetricsSettings | undefined): OperatorMetrics {
  const registry = new Registry();
  const applications = new ApplicationMetrics(registry, settings ?? { prefix: "", labels: [] });
  return { registry, applications, controllers: new ControllerMetrics(registry) };
}

const RESOURCE = /^\/(?:api|apis\/[^/]+)\/[^/]+(?:\/namespaces\/[^/]+(?=\/))?\/([^/]+)/;

/** Wraps a transport so that its requests are counted, under client-go's metric name. */
export function countRequests(transport: Transport, registry: Registry): Transport {
  const requests = new Counter({
    name: "rest_client_requests_total",
    help: "Calls to the API server",
    labelNames: ["method", "resource", "code"],
    registers: [registry],
  });
  return {
    async open(request) {
      const labels = { method: request.method, resource: RESOURCE.exec(request.path)?.[1] ?? "" };
      try {
        const response = await transport.open(request);
        requests.inc({ ...labels, code: response.statusCode! });
        return response;
      } catch (error) {
        requests.inc({ ...labels, code: isApiError(error) ? error.code : "<error>" });
        throw error;
      }
    },
  };
}
