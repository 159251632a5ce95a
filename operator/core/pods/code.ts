// How the program that spec.codeConfigMap holds gets into a pod.
import type { V1Container, V1Pod } from "@kubernetes/client-node";
import { posix } from "node:path";
import { unescape } from "node:querystring";
import type { Role } from "../../api/spark-application/role";
import type { ApplicationSpec } from "../../api/spark-application/spec";
import { settingsLike, withInitContainer } from "./init-containers";
import { mountVolume, withMounted } from "./mounts";
import { findSparkContainer } from "./spark-container";

export const CODE_DIR = "/opt/spark/code";
export const UNPACK_CONTAINER = "unpack-code";
export const CODE_KEY = "code.tar.gz";

const ARCHIVE = { name: "spark-code-archive", mountPath: "/opt/spark/code-archive" };
const UNPACKED = { name: "spark-code", mountPath: CODE_DIR };

/** Returns the main file's path in the code, or undefined if it is elsewhere. */
export function mainFileInCode({ mainApplicationFile }: ApplicationSpec): string | undefined {
  const [, encoded] = mainApplicationFile.split(`local://${CODE_DIR}/`);
  return encoded && unescape(encoded);
}

/**
 * Returns where Python looks for the code's modules. The driver's interpreter searches the main file's directory by
 * itself, so the executors must search it too. A `src` above the main file holds the project's packages.
 */
export function codePathOf(spec: ApplicationSpec): string {
  const { pythonPath = [] } = spec;
  const main = mainFileInCode(spec) ?? ".";
  const [src = "."] = /^(.*?\/)??src(?=\/)/.exec(main) ?? [];
  const directories = [posix.dirname(main), ".", src, ...pythonPath].map((each) => posix.join(CODE_DIR, each));
  return [...new Set(directories)].join(":");
}

/** Adds an init container that unpacks the code for the Spark container. */
export function withUnpackedCode(
  pod: V1Pod,
  spec: ApplicationSpec,
  role: Role,
  known: Partial<V1Container> = {},
): V1Pod {
  if (!spec.codeConfigMap) return pod;
  const unpack: V1Container = {
    name: UNPACK_CONTAINER,
    ...settingsLike({ ...findSparkContainer(pod.spec!.containers, role), ...known }),
    command: ["tar", "-xzmf", `${ARCHIVE.mountPath}/${CODE_KEY}`, "-C", CODE_DIR],
    // GNU tar would fail to give the volume, which root owns, the mode of an archive's entry `.`. BusyBox's tar does not
    // fail, and has no such option, so it is not an argument.
    env: [{ name: "TAR_OPTIONS", value: "--skip-old-files" }],
    volumeMounts: [ARCHIVE, UNPACKED],
  };
  const unpacking = withInitContainer(pod, unpack, [{ name: ARCHIVE.name, configMap: { name: spec.codeConfigMap } }]);
  return withMounted(unpacking, role, [
    mountVolume({ name: UNPACKED.name, emptyDir: {} }, CODE_DIR, { readOnly: true }),
  ]);
}
