import { z } from "zod";
import { matching, numericText } from "./fields";
import { parseQuantity } from "./kubernetes-syntax";

const RESOURCE_NAME = /^(cpu|memory|ephemeral-storage|hugepages-.+|.+\/.+)$/;
const SIZED_IN_BYTES = ["memory", "ephemeral-storage"];

const quantity = matching(
  /^(\d+(\.\d+)?|\.\d+)([KMGTPE]i|[mkMGTPE])?$/,
  "is not a Kubernetes quantity: write one such as 500m for CPU, or 512Mi or 2Gi for memory",
  numericText,
);

const quantities = z.record(z.string(), quantity).superRefine((given, context) => {
  for (const name of Object.keys(given).filter((each) => !RESOURCE_NAME.test(each)))
    context.addIssue({ code: "custom", path: [name], input: {}, message: "is not a resource: write cpu or memory" });
  for (const name of SIZED_IN_BYTES) {
    // To Spark, `512m` and `512` are mebibytes. To Kubernetes they are half a byte and 512 bytes.
    const [input, number] = /^([\d.]+)m?$/.exec(given[name] ?? "") ?? [];
    if (!input || parseQuantity(input)! >= 2 ** 20) continue;
    const message = `is less than a mebibyte to Kubernetes: write ${number}Mi`;
    context.addIssue({ code: "custom", path: [name], input, message });
  }
});

export const containerResources = z.strictObject({ requests: quantities, limits: quantities }).partial();

type Resources = z.output<typeof containerResources>;

export function withDefaults({ requests = {}, limits = {} }: Resources, defaults: Required<Resources>): Resources {
  // A default request must not exceed a written limit, and a default limit could be too low for a written request.
  const defaultRequests = Object.entries(defaults.requests).map(([name, request]): [string, string] => {
    const limit = limits[name] ?? request;
    return [name, parseQuantity(limit)! < parseQuantity(request)! ? limit : request];
  });
  const defaultLimits = Object.entries(defaults.limits).filter(([name]) => !(name in requests));
  return {
    requests: { ...Object.fromEntries(defaultRequests), ...requests },
    limits: { ...Object.fromEntries(defaultLimits), ...limits },
  };
}

/** Returns a schema in which writing one request or limit keeps the defaults of the others. */
export function resourcesWithDefaults(defaults: Required<Resources>): z.ZodDefault<typeof containerResources> {
  return containerResources.overwrite((given) => withDefaults(given, defaults)).default(defaults);
}
