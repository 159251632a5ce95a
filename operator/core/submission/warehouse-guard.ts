// Spark's default warehouse is a directory on each pod's own disk. Executors would write a table's rows there, the
// driver would commit an empty table, and the job would succeed. A read-only volume at that path makes the write fail.
import type { V1Pod } from "@kubernetes/client-node";
import { posix } from "node:path";
import type { Context } from "./context";
import type { Executors } from "./executor-template";
import { findSparkContainer } from "../pods";

export const WAREHOUSE_PROPERTY = "spark.sql.warehouse.dir";

const VOLUME = "spark-no-warehouse";
/** The working directory of Apache's images. The operator cannot know that of another image. */
const WORKING_DIR = "/opt/spark/work-dir";

const isWithin = (directory: string, path: string): boolean => `${path}/`.startsWith(posix.join(directory, "/"));

/** Returns the default warehouse's path, unless the application sets a warehouse or its executors have a volume there. */
export function unsharedWarehouse({ conf }: Context, driver: V1Pod, { pod }: Executors): string | undefined {
  if (conf.has(WAREHOUSE_PROPERTY)) return undefined;
  const { workingDir = WORKING_DIR } = findSparkContainer(driver.spec!.containers, "driver")!;
  const path = posix.join(workingDir, "spark-warehouse");
  const { volumeMounts = [] } = findSparkContainer(pod.spec!.containers, "executor")!;
  const emptyDirs = new Set(pod.spec!.volumes?.flatMap(({ name, emptyDir }) => (emptyDir ? name : [])));
  // An emptyDir over the working directory, as a read-only root needs, is the pod's own disk too.
  const hasVolume = volumeMounts.some(
    ({ name, mountPath, readOnly }) =>
      isWithin(path, mountPath) || (isWithin(mountPath, path) && (readOnly || !emptyDirs.has(name))),
  );
  return hasVolume ? undefined : path;
}

export function withReadOnlyWarehouse(template: V1Pod, mountPath: string | undefined): V1Pod {
  if (!mountPath) return template;
  const { containers, volumes = [] } = template.spec!;
  const spark = findSparkContainer(containers, "executor")!;
  const volumeMounts = [{ name: VOLUME, mountPath, readOnly: true }, ...(spark.volumeMounts ?? [])];
  const spec = {
    ...template.spec,
    containers: containers.with(containers.indexOf(spark), { ...spark, volumeMounts }),
    volumes: [{ name: VOLUME, emptyDir: {} }, ...volumes],
  };
  return { ...template, spec };
}
