import type { V1Container, V1ObjectMeta, V1Pod, V1PodSpec, V1Volume } from "@kubernetes/client-node";
import type { Prefixed } from "../../api/group-prefix";
import { labelsOf } from "../../api/labels";
import type { Role } from "../../api/spark-application/role";
import { withoutNulls } from "../../api/tree";
import type { Context } from "./context";
import {
  byName,
  findSparkContainer,
  LOCAL_DIR_PREFIX,
  mountVolume,
  overlay,
  SPARK_CONTAINER,
  unlessEmpty,
  withoutContainerFields,
  withoutUnknownMounts,
  type Mounted,
} from "../pods";

/** A pod under construction, with its Spark container kept separate from the other containers. */
export interface PodDraft {
  readonly metadata: V1ObjectMeta;
  readonly spec: V1PodSpec;
  readonly container: V1Container;
}

/**
 * Starts a pod from the role's template. Parts that the role's fields replace are removed here, because `customisePod`
 * would keep them.
 */
export function draftFromTemplate(context: Context, role: Role): PodDraft {
  const { spec: application } = context.application;
  const { template = {}, affinity, sidecars, initContainers } = application[role];
  const spec: Partial<V1PodSpec> = withoutNulls(template.spec);
  const { container, others } = splitContainers(context, role, spec.containers ?? []);
  spec.containers = without(others, sidecars);
  spec.initContainers &&= without(spec.initContainers, initContainers);
  spec.volumes &&= replaceVolumes(spec.volumes, application.volumes);
  spec.securityContext &&= withoutContainerFields(spec.securityContext);
  if (affinity) delete spec.affinity;
  return {
    metadata: templateMetadata(withoutNulls(template.metadata), context.application),
    spec: withoutNulls(spec as V1PodSpec),
    container,
  };
}

function without(containers: V1Container[], replacements: V1Container[] = []): V1Container[] {
  const replaced = new Set(replacements.map(byName));
  return containers.filter(({ name }) => !replaced.has(name));
}

/** Each replacement is used once, so that a template which repeats a name cannot multiply a large volume. */
function replaceVolumes(volumes: V1Volume[], replacements: V1Volume[] = []): V1Volume[] {
  const unused = new Map(replacements.toReversed().map((volume) => [volume.name, volume]));
  return volumes.map((own) => {
    const replacement = unused.get(own.name);
    unused.delete(own.name);
    return replacement ?? own;
  });
}

function templateMetadata(
  { labels = {}, annotations, ownerReferences, finalizers }: V1ObjectMeta,
  install: Prefixed,
): V1ObjectMeta {
  const kept = Object.fromEntries(Object.entries(labels).filter(([key]) => key !== labelsOf(install).customised));
  return overlay<V1ObjectMeta>({}, { labels: unlessEmpty(kept), annotations, ownerReferences, finalizers });
}

/** The Spark container always gets Spark's default name, by which the operator and clients such as Airflow find it. */
function splitContainers(
  { conf, findings }: Context,
  role: Role,
  containers: V1Container[],
): { container: V1Container; others: V1Container[] } {
  const name = SPARK_CONTAINER[role];
  conf.reserve(`spark.kubernetes.${role}.podTemplateContainerName`, name);
  const chosen = findSparkContainer(containers, role);
  if (chosen?.name && chosen.name !== name) {
    const remedy = `has no container named ${name}, so "${chosen.name}" runs Spark under that name: rename it`;
    findings.warn(`spec.${role}.template`, undefined, remedy);
  }
  return { container: { ...withoutNulls(chosen), name }, others: containers.filter((it) => it !== chosen) };
}

export function withMounts(draft: PodDraft, mounts: readonly Mounted[]): PodDraft {
  const { spec, container } = draft;
  return {
    ...draft,
    spec: overlay(spec, { volumes: [...(spec.volumes ?? []), ...mounts.map(({ volume }) => volume)] }),
    container: overlay(container, {
      volumeMounts: [...(container.volumeMounts ?? []), ...mounts.map(({ mount }) => mount)],
    }),
  };
}

/** Puts the Spark container after the template's other containers, as spark-submit does. */
export function toPod({ metadata, spec, container }: PodDraft): V1Pod {
  return { apiVersion: "v1", kind: "Pod", metadata, spec: { ...spec, containers: [...spec.containers, container] } };
}

/** Returns the directories for shuffle and spill files: the `spark-local-dir-` mounts, or else new emptyDirs. */
export function scratchDirs(context: Context, role: Role, draft: PodDraft): { paths: string[]; mounts: Mounted[] } {
  const { application, conf, submissionId } = context;
  const { volumeMounts = [] } = withoutUnknownMounts(application, role, []).spec[role];
  const named = [...(draft.container.volumeMounts ?? []), ...volumeMounts]
    .filter(({ name }) => name.startsWith(LOCAL_DIR_PREFIX))
    .map(({ mountPath }) => mountPath);
  const inMemory = conf.flag("spark.kubernetes.local.dirs.tmpfs");
  if (named.length > 0) return { paths: [...new Set(named)], mounts: [] };
  const chosen = conf.list("spark.local.dir");
  const paths = chosen.length > 0 ? chosen : [`/var/data/spark-${submissionId}`];
  const mounts = paths.map((path, index) =>
    mountVolume({ name: `${LOCAL_DIR_PREFIX}${index + 1}`, emptyDir: inMemory ? { medium: "Memory" } : {} }, path),
  );
  return { paths, mounts };
}
