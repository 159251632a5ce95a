// The sizes below which Spark's memory manager refuses to start, in the driver and in every executor.
import type { Message } from "../../api/problem";
import type { Role } from "../../api/spark-application/role";
import type { Context } from "./context";
import { findSparkContainer } from "../pods";
import type { SparkConf } from "./spark-conf";

const RESERVED_MEBIBYTES = 300;
/** The JVM reports its heap without one survivor space, which is a thirtieth of it under the serial collector. */
const REPORTED_SHARE = 29 / 30;

/** Checks a role's heap, in mebibytes, against Spark's minimum of one and a half times its reserved memory. */
export function checkHeap(context: Context, role: Role, heap: number): void {
  const { conf } = context;
  const key = `spark.${role}.memory`;
  // This property replaces the JVM's own figure, but the driver still checks the executors' setting.
  const isMeasured = !conf.has("spark.testing.memory");
  if (role === "driver" && (!isMeasured || hasOwnCommand(context))) return;
  const minimum = Math.ceil(reservedMebibytes(conf) * 1.5);
  const remedy = `write ${Math.max(512, Math.ceil(minimum * 1.125))}m or more`;
  if (heap < minimum) {
    reportFatalSize(context, key, `is ${heap} MiB, and Spark does not start with less than ${minimum} MiB: ${remedy}`);
  } else if (isMeasured && heap * REPORTED_SHARE < minimum) {
    conf.warn(key, `may leave the JVM less than the ${minimum} MiB that Spark needs to start: ${remedy}`);
  }
}

/** Refuses a size at which Spark fails, or only warns if a setting that the operator cannot see may save the job. */
export function reportFatalSize(context: Context, key: string, remedy: Message): void {
  const { application, conf } = context;
  const setsTestingOptions = ["extraJavaOptions", "defaultJavaOptions"].some((options) =>
    conf.get(`spark.driver.${options}`)?.includes("-Dspark.testing"),
  );
  // The ConfigMap's spark-defaults.conf is not read on apply.
  if (application.spec.sparkConfigMap || setsTestingOptions || hasOwnCommand(context)) conf.warn(key, remedy);
  else conf.refuse(key, remedy);
}

/** A driver whose container has a command of its own need not run Spark at all. */
function hasOwnCommand({ application: { spec } }: Context): boolean {
  return Boolean(findSparkContainer(spec.driver.template?.spec?.containers ?? [], "driver")?.command?.length);
}

function reservedMebibytes(conf: SparkConf): number {
  const bytes = conf.integer("spark.testing.reservedMemory", 0, Number.MAX_SAFE_INTEGER);
  if (bytes !== undefined) return bytes / 2 ** 20;
  return conf.has("spark.testing") ? 0 : RESERVED_MEBIBYTES;
}
