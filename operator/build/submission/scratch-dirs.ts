import type { Role } from "../../api/spark-application/role";
import type { Context } from "./context";
import type { PodDraft } from "./pod-draft";
import { LOCAL_DIR_PREFIX } from "./pods/local-dirs";
import { mounted, type Mounted } from "./pods/mounts";

/** Where Spark keeps shuffle and spill files: on the mounts named for that, or else on empty volumes to be added. */
export function scratchDirs(context: Context, role: Role, draft: PodDraft): { paths: string[]; mounts: Mounted[] } {
  const { application, conf, submissionId } = context;
  const named = [...(draft.container.volumeMounts ?? []), ...(application.spec[role].volumeMounts ?? [])]
    .filter(({ name }) => name.startsWith(LOCAL_DIR_PREFIX))
    .map(({ mountPath }) => mountPath);
  const inMemory = conf.flag("spark.kubernetes.local.dirs.tmpfs");
  if (named.length > 0) return { paths: [...new Set(named)], mounts: [] };
  const chosen = conf.list("spark.local.dir");
  const paths = chosen.length > 0 ? chosen : [`/var/data/spark-${submissionId}`];
  const mounts = paths.map((path, index) =>
    mounted({ name: `${LOCAL_DIR_PREFIX}${index + 1}`, emptyDir: inMemory ? { medium: "Memory" } : {} }, path),
  );
  return { paths, mounts };
}
