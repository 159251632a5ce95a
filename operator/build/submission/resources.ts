// CPU, memory and custom resources, calculated as Spark does.
import { BAD_CPU_QUANTITY, isCpuQuantity, isLabelKey, parseQuantity } from "../../api/kubernetes-syntax";
import { BAD_MEMORY_SIZE, isMemorySize, parseMebibytes } from "../../api/memory";
import type { Role } from "../../api/spark-application/role";
import type { Context } from "./context";
import type { Language } from "./program";
import type { SparkConf } from "./spark-conf";

export interface Resources {
  readonly requests: Record<string, string>;
  readonly limits: Record<string, string>;
}

const DEFAULT_HEAP_MEBIBYTES = 1024;
const MIN_OVERHEAD_MEBIBYTES = 384;
const SHARED_FACTOR = "spark.kubernetes.memoryOverheadFactor";

/** Returns the resources of a role's Spark container, and rewrites its size properties for Spark and the JVM. */
export function resolveResources(context: Context, role: Role, language: Language): Resources {
  const { application, conf, findings } = context;
  const mebibytes = heapAndOverhead(conf, role, language) + (role === "executor" ? executorExtras(conf, language) : 0);
  const { memoryLimit } = application.spec[role];
  if (memoryLimit !== undefined && parseMebibytes(memoryLimit)! < mebibytes) {
    const remedy = `is below the pod's request of ${mebibytes}Mi, which includes the overhead: raise it`;
    findings.refuse(`spec.${role}.memoryLimit`, memoryLimit, remedy);
  }
  const { request, limit } = readCpu(conf, role);
  const memory = `${mebibytes}Mi`;
  return {
    requests: { cpu: request, memory },
    limits: { ...(limit && { cpu: limit }), memory, ...customResources(conf, role) },
  };
}

function heapAndOverhead(conf: SparkConf, role: Role, language: Language): number {
  const heap = readSize(conf, `spark.${role}.memory`) ?? DEFAULT_HEAP_MEBIBYTES;
  if (heap === 0) conf.refuse(`spark.${role}.memory`, "is less than a mebibyte: write a size such as 512m or 2g");
  const shared = readFactor(conf, SHARED_FACTOR) ?? (language === "java" ? 0.1 : 0.4);
  // The driver knows no per-language default when it sizes executors, so the factor must be set explicitly.
  conf.set(SHARED_FACTOR, Number.isInteger(shared) ? shared.toFixed(1) : String(shared));
  const own = readFactor(conf, `spark.${role}.memoryOverheadFactor`);
  if (own === 0) conf.refuse(`spark.${role}.memoryOverheadFactor`, "must be above 0");
  const minimum = readSize(conf, `spark.${role}.minMemoryOverhead`) ?? MIN_OVERHEAD_MEBIBYTES;
  return (
    heap + (readSize(conf, `spark.${role}.memoryOverhead`) ?? Math.max(Math.trunc((own ?? shared) * heap), minimum))
  );
}

function executorExtras(conf: SparkConf, language: Language): number {
  const python = readSize(conf, "spark.executor.pyspark.memory") ?? 0;
  const offHeap = offHeapSize(conf);
  return (language === "python" ? python : 0) + (conf.flag("spark.memory.offHeap.enabled") ? offHeap : 0);
}

/** Unlike the other sizes here, a bare number in the off-heap size means bytes. */
function offHeapSize(conf: SparkConf): number {
  const key = "spark.memory.offHeap.size";
  const raw = conf.get(key) ?? "0";
  return /^\s*\d+\s*$/.test(raw) ? Math.floor(Number(raw) / 2 ** 20) : (readSize(conf, key) ?? 0);
}

function readSize(conf: SparkConf, key: string): number | undefined {
  const raw = conf.checked(key, isMemorySize, BAD_MEMORY_SIZE);
  if (raw === undefined) return undefined;
  const mebibytes = parseMebibytes(raw)!;
  // The driver's heap size is passed unchanged to `java -Xmx`, where a bare number would mean bytes.
  conf.set(key, /^\d+[kmgt]$/i.test(raw) ? raw : `${mebibytes}m`);
  return mebibytes;
}

function readFactor(conf: SparkConf, key: string): number | undefined {
  const isFactor = (it: string): boolean => /^(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i.test(it) && Number(it) < 1e6;
  const raw = conf.checked(key, isFactor, "is not a factor: write a number such as 0.2");
  return raw === undefined ? undefined : Number(raw);
}

function readCpu(conf: SparkConf, role: Role): { request: string; limit: string | undefined } {
  const quantity = (key: string): string | undefined => conf.checked(key, isCpuQuantity, BAD_CPU_QUANTITY);
  const cores = conf.integer(`spark.${role}.cores`, 1) ?? 1;
  const request = quantity(`spark.kubernetes.${role}.request.cores`) ?? String(cores);
  const limitKey = `spark.kubernetes.${role}.limit.cores`;
  const limit = quantity(limitKey);
  if (limit !== undefined && parseQuantity(limit)! < parseQuantity(request)!) {
    conf.refuse(limitKey, `is below the CPU request of ${request}: raise it, or lower the role's coreRequest`);
  }
  return { request, limit };
}

function customResources(conf: SparkConf, role: Role): Record<string, string> {
  const prefix = `spark.${role}.resource.`;
  const limits: Record<string, string> = {};
  for (const name of new Set(conf.withPrefix(prefix).map(([key]) => key.split(".")[0]!))) {
    const [amountKey, vendorKey] = [`${prefix}${name}.amount`, `${prefix}${name}.vendor`];
    if (!conf.has(amountKey)) conf.refuse(amountKey, `is required with the other settings of the resource ${name}`);
    const amount = conf.integer(amountKey, 0);
    if (!amount) continue;
    const resource = `${conf.get(vendorKey) ?? ""}/${name}`;
    if (isLabelKey(resource)) limits[resource] = String(amount);
    else conf.refuse(vendorKey, "must be the domain of the resource's vendor, such as nvidia.com");
  }
  return limits;
}
