// A ResourceQuota refuses a pod unless each of its containers has the requests and limits that the quota counts.
import type { V1Container } from "@kubernetes/client-node";
import { parseQuantity } from "../../api/kubernetes-syntax";
import { parseMebibytes } from "../../api/memory";

const HEAP_VARIABLE = "SPARK_DAEMON_MEMORY";
const SPARK_DEFAULT_HEAP = "1g";
const CPU = { request: "50m", limit: "2" };
const MEMORY_REQUEST_MIB = 512;

function maySetHeapOtherwise({ env = [], envFrom = [], command = [], args = [] }: V1Container): boolean {
  const texts = [...command, ...args, ...env.map(({ value = "" }) => value)];
  return envFrom.length > 0 || texts.some((text) => text.includes("-Xmx") || text.includes(HEAP_VARIABLE));
}

/** Returns the size of the server's heap in MiB, or undefined if it cannot be known. */
function heapMebibytes(server: V1Container): number | undefined {
  if (maySetHeapOtherwise(server)) return undefined;
  const { value = "" } = server.env?.findLast(({ name }) => name === HEAP_VARIABLE) ?? { value: SPARK_DEFAULT_HEAP };
  const size = value.trim().toLowerCase();
  return /^\d+[mg]$/.test(size) ? parseMebibytes(size) : undefined;
}

/** Adds only what the container lacks. Given a limit, Kubernetes itself makes it the request too. */
function withDefault(container: V1Container, name: string, request: string, limit: string | undefined): V1Container {
  const { requests = {}, limits = {} } = container.resources ?? {};
  if (name in limits) return container;
  const requested = requests[name] ?? request;
  const fits = limit !== undefined && parseQuantity(String(requested))! <= parseQuantity(limit)!;
  const added = { requests: { ...requests, [name]: requested }, ...(fits && { limits: { ...limits, [name]: limit } }) };
  return { ...container, resources: { ...container.resources, ...added } };
}

/**
 * Returns a function that completes the resources of the server's container, or of an init container that is modelled
 * on it. The memory limit follows from the heap, which stays as it is, so a server that ran without a limit still fits.
 */
export function defaultResourcesFor(server: V1Container): (container: V1Container) => V1Container {
  const heap = heapMebibytes(server);
  // This leaves room for classes, threads, the collector's tables and the buffers of an object store's client.
  const limit = heap === undefined ? undefined : `${Math.ceil(heap * 1.25) + 768}Mi`;
  return (container) =>
    withDefault(withDefault(container, "cpu", CPU.request, CPU.limit), "memory", `${MEMORY_REQUEST_MIB}Mi`, limit);
}
