import { Counter, Registry } from "prom-client";
import type { MetricsSettings } from "../../api/install/settings";
import { isApiError } from "../../kube/api-error";
import type { Transport } from "../../kube/transport";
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

const RESOURCE = /^\/(?:api|apis\/[^/]+)\/[^/]+(?:\/namespaces\/[^/]+(?=\/))?\/([^/]+)/;

/** The transport, with its calls counted under client-go's name. */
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
