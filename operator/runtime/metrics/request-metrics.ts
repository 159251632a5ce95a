import { Counter, type Registry } from "prom-client";
import { isApiError } from "../../kube/api-error";
import type { Transport } from "../../kube/transport";

const RESOURCE = /^\/(?:api|apis\/[^/]+)\/[^/]+(?:\/namespaces\/[^/]+(?=\/))?\/([^/]+)/;

/** The transport, with its calls counted under client-go's name. */
export function counted(transport: Transport, registry: Registry): Transport {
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
