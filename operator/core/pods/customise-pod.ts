import type { V1Container, V1OwnerReference, V1Pod, V1PodSpec, V1Toleration, V1Volume } from "@kubernetes/client-node";
import { controlledBy } from "../../api/kinds";
import { SPARK_APPLICATION, type Application } from "../../api/spark-application/kind";
import type { Role, RoleSpec } from "../../api/spark-application/role";
import { customiseContainer } from "./customise-container";
import { LOCAL_DIR_PREFIX, localDirsInConf } from "./local-dirs";
import { addMissing, byName, overlay, unlessEmpty } from "./merge";
import { configMapMounts } from "./mounts";
import { splitSecurityContext, withoutContainerFields } from "./security-context";
import { findSparkContainer } from "./spark-container";

/**
 * Applies the role's fields that have no Spark property. The driver, the executor template and the pod webhook all use
 * this function, so it must be idempotent, even if the API server adds defaults between two calls.
 *
 * The pod's existing affinity, and its containers and volumes of the same name, are kept, because the pod's creator or
 * another webhook may rely on them. No argument is modified, but the result shares references with the arguments.
 * `laterVolumes` are the volumes that Spark will add to a template.
 */
export function customisePod(pod: V1Pod, given: Application, role: Role, laterVolumes: V1Volume[] = []): V1Pod {
  const application = withoutUnknownMounts(given, role, [...(pod.spec?.volumes ?? []), ...laterVolumes]);
  const fields = application.spec[role];
  const schedulerName = application.spec.batchScheduler || fields.schedulerName;
  let spec = withContainers(pod.spec ?? { containers: [] }, application, role);
  spec = overlay(spec, { volumes: addMissing(spec.volumes, volumesFor(spec, application, role), byName) });
  spec = withProcessSettings(withNetwork(withPlacement(spec, { ...fields, schedulerName }), fields), fields);
  const ownerReferences = withOwner(pod.metadata?.ownerReferences ?? [], application, role);
  return { ...pod, metadata: { ...pod.metadata, ownerReferences }, spec };
}

/** Drops the role's mounts of volumes that neither the spec nor the pod has, as Kubeflow's webhook does. */
export function withoutUnknownMounts(application: Application, role: Role, podVolumes: V1Volume[]): Application {
  const { spec } = application;
  const volumes = [
    ...(spec.volumes ?? []),
    ...(spec[role].template?.spec?.volumes ?? []),
    ...configMapMounts(application, role).map(({ volume }) => volume),
    // Spark adds its default scratch volumes only if no mount has such a name.
    ...podVolumes.filter(({ name }) => !name.startsWith(LOCAL_DIR_PREFIX)),
  ];
  const known = new Set(volumes.map(byName));
  const volumeMounts = spec[role].volumeMounts?.filter(({ name }) => known.has(name));
  return { ...application, spec: { ...spec, [role]: { ...spec[role], volumeMounts } } };
}

export function allContainers({ initContainers, containers }: V1PodSpec): V1Container[] {
  return [...(initContainers ?? []), ...containers];
}

/** Returns the names of the volumes that a container mounts or uses as devices. */
export function volumesUsedBy({ volumeMounts, volumeDevices }: V1Container): string[] {
  return [...(volumeMounts ?? []), ...(volumeDevices ?? [])].map(({ name }) => name);
}

/** Adds the application as an owner. A pod can have only one controller, and an executor's controller is its driver. */
function withOwner(owners: V1OwnerReference[], application: Application, role: Role): V1OwnerReference[] {
  const { controller, ...reference } = controlledBy(SPARK_APPLICATION, application);
  const controls = role === "driver" && !owners.some((owner) => owner.controller);
  return addMissing(owners, [controls ? { ...reference, controller } : reference], ({ uid }) => uid);
}

function withContainers(spec: V1PodSpec, application: Application, role: Role): V1PodSpec {
  const { sidecars = [], initContainers = [] } = application.spec[role];
  const spark = findSparkContainer(spec.containers, role);
  const containers = spec.containers.map((it) => (it === spark ? customiseContainer(it, application, role) : it));
  return overlay(spec, {
    containers: addMissing(containers, sidecars, byName),
    initContainers: addMissing(spec.initContainers, initContainers, byName),
  });
}

/** A pod gets only those entries of spec.volumes that one of its containers uses. */
function volumesFor(spec: V1PodSpec, application: Application, role: Role): V1Volume[] {
  const used = new Set(allContainers(spec).flatMap(volumesUsedBy));
  for (const { volume } of localDirsInConf(application.spec, role)) used.delete(volume.name);
  return [
    ...configMapMounts(application, role).map(({ volume }) => volume),
    ...(application.spec.volumes ?? []).filter(({ name }) => used.has(name)),
  ];
}

function withPlacement(spec: V1PodSpec, fields: RoleSpec): V1PodSpec {
  const placed = overlay(spec, {
    affinity: unlessEmpty(spec.affinity) ?? fields.affinity,
    nodeSelector: unlessEmpty({ ...spec.nodeSelector, ...fields.nodeSelector }),
    tolerations: addMissing(spec.tolerations, fields.tolerations ?? [], identifyToleration),
    schedulerName: fields.schedulerName,
    priorityClassName: fields.priorityClassName,
  });
  if (placed.priorityClassName !== spec.priorityClassName) {
    // The API server derived these fields from the old class, and rejects a pod if they disagree with the new class.
    delete placed.priority;
    delete placed.preemptionPolicy;
  }
  return placed;
}

function identifyToleration({ key, operator, value, effect, tolerationSeconds }: V1Toleration): string {
  return JSON.stringify([key || "", operator || "Equal", value || "", effect || "", tolerationSeconds]);
}

function withNetwork(spec: V1PodSpec, { hostNetwork, hostAliases = [], dnsConfig }: RoleSpec): V1PodSpec {
  return overlay(spec, {
    // Without this policy a pod on the node's network cannot resolve the driver's Service.
    ...(hostNetwork && { hostNetwork, dnsPolicy: "ClusterFirstWithHostNet" }),
    ...(hostNetwork === false && spec.hostNetwork && { hostNetwork }),
    hostAliases: addMissing(spec.hostAliases, hostAliases, ({ ip, hostnames }) => JSON.stringify([ip, hostnames])),
    dnsConfig,
  });
}

function withProcessSettings(spec: V1PodSpec, fields: RoleSpec): V1PodSpec {
  const legacy = unlessEmpty(splitSecurityContext(fields.securityContext).pod);
  return overlay(spec, {
    securityContext: fields.podSecurityContext
      ? { ...legacy, ...withoutContainerFields(fields.podSecurityContext) }
      : legacy && { ...spec.securityContext, ...legacy },
    terminationGracePeriodSeconds: fields.terminationGracePeriodSeconds,
    shareProcessNamespace: fields.shareProcessNamespace,
    // Each application adds a Service, and each Service adds seven variables. With thousands, a process cannot start.
    enableServiceLinks: fields.template?.spec?.enableServiceLinks ?? false,
  });
}
