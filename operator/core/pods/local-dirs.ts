import type { Role } from "../../api/spark-application/role";
import type { ApplicationSpec } from "../../api/spark-application/spec";
import type { Mounted } from "./mounts";

/** Spark stores scratch data on every mount whose name has this prefix. */
export const LOCAL_DIR_PREFIX = "spark-local-dir-";

/** The fields that the volume properties can express in every Spark version. */
const MOUNT_FIELDS = ["name", "mountPath", "subPath", "readOnly"];
const SOURCE_FIELDS = new Map([
  ["emptyDir", ["medium", "sizeLimit"]],
  ["hostPath", ["path"]],
  ["nfs", ["path", "server"]],
  ["persistentVolumeClaim", ["claimName"]],
]);

export interface LocalDir extends Mounted {
  readonly type: string;
  readonly source: object;
}

const hasOnly = (model: object, fields: string[]): boolean =>
  Object.entries(model).every(([field, value]) => !value || fields.includes(field));

/**
 * Returns the scratch volumes that are passed as Spark properties, which lets Spark give each executor its own claim. A
 * volume that properties cannot fully describe is left out, and is added to the pod like any other volume.
 */
export function localDirsInConf(spec: ApplicationSpec, role: Role): LocalDir[] {
  const mounts = spec[role].volumeMounts ?? [];
  const lastMounts = new Map(mounts.map((mount) => [mount.name, mount]));
  const repeated = new Set(mounts.filter((mount) => lastMounts.get(mount.name) !== mount).map(({ name }) => name));
  const usable = new Map(
    [...lastMounts].filter(([name, mount]) => !repeated.has(name) && hasOnly(mount, MOUNT_FIELDS)),
  );
  return (spec.volumes ?? []).flatMap((volume) => {
    if (!volume.name.startsWith(LOCAL_DIR_PREFIX)) return [];
    const mount = usable.get(volume.name);
    const [type = "", source] = Object.entries(volume).find(([key, value]) => SOURCE_FIELDS.has(key) && value) ?? [];
    if (!mount || !source) return [];
    const fits = hasOnly(source as object, SOURCE_FIELDS.get(type)!);
    return fits ? [{ volume, mount, type, source: source as object }] : [];
  });
}
