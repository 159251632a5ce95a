// The settings that fix failures which a driver's log gives away.
import type { LoggedException } from "./exception";

/** The executors' default warehouse is read-only. It is in the working directory, which Hadoop's message also gives. */
const WAREHOUSE_WRITE =
  /Mkdirs failed to create file:(\/opt\/spark\/work-dir\/spark-warehouse\/|(\S{1,256})\/spark-warehouse\/\S{1,1024} \(exists=false, cwd=file:\2\))/;
const NO_WAREHOUSE =
  "a table could not be written, because there is no shared warehouse: " +
  "set spark.sql.warehouse.dir to a volume or a bucket, and a catalog that lasts (docs/tables.md), in the job or in the stack's applicationDefaults";

const SECRET_FILE_REFUSAL = "Secret keys provided via files is only allowed in Kubernetes mode";
const LOCAL_MASTER =
  "the program sets a local master, with which Spark cannot read the job's authentication secret: " +
  'move the master from the code to spec.driver.kubernetesMaster, or set spark.authenticate to "false"';

/** Searches the whole log, because the cause may be outside the last exception, or in one that the program wrapped. */
export function remedyFor(log: string, exception: LoggedException | undefined): string | undefined {
  const forMemory = exception && memoryRemedy(exception);
  if (forMemory) return forMemory;
  if (WAREHOUSE_WRITE.test(log)) return NO_WAREHOUSE;
  return log.includes(SECRET_FILE_REFUSAL) ? LOCAL_MASTER : undefined;
}

function memoryRemedy({ lines, isFromTask }: LoggedException): string | undefined {
  const text = lines.join("\n");
  // Spark cannot tell why a worker died. Workers live outside the heap, where the kernel kills them without a trace.
  if (text.includes("Python worker exited unexpectedly"))
    return "if the Python worker was killed for lack of memory, raise spec.executor.memoryOverhead";
  if (isFromTask && /OOMKilled|exit code 137/.test(text)) return "raise spec.executor.memoryOverhead";
  if (isFromTask && /OutOfMemoryError|exit code 52\b/.test(text)) return "raise spec.executor.memory";
  return text.includes("OutOfMemoryError") ? "raise spec.driver.memory" : undefined;
}
