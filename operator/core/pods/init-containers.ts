import type { V1Container, V1ContainerStatus, V1Pod, V1PodSpec, V1Volume } from "@kubernetes/client-node";
import type { Wire } from "../../api/kinds";
import type { PodStatus } from "../../api/object-status";

/**
 * Returns the settings that an init container takes from the Spark container. With them it needs no other image, passes
 * the same quotas and policies, and does not enlarge the pod.
 */
export function settingsLike({
  image,
  imagePullPolicy,
  securityContext,
  resources,
}: Partial<V1Container>): Partial<V1Container> {
  return { image, imagePullPolicy, securityContext, resources };
}

/** Adds an init container after the others, and the volumes that the pod lacks for it. */
export function withInitContainer(pod: V1Pod, container: V1Container, added: readonly V1Volume[]): V1Pod {
  const { initContainers = [], volumes = [] } = pod.spec!;
  return {
    ...pod,
    spec: { ...pod.spec!, initContainers: [...initContainers, container], volumes: [...volumes, ...added] },
  };
}

interface Pod {
  readonly spec?: Pick<V1PodSpec, "initContainers">;
  readonly status?: PodStatus;
}

/**
 * Returns the init container that is running, or at which the pod stopped. A sidecar is never that one: it runs beside
 * the others, and is killed when the pod ends.
 */
export function unfinishedInitContainer({ spec, status = {} }: Pod): Wire<V1ContainerStatus> | undefined {
  const sidecars = (spec?.initContainers ?? []).filter(({ restartPolicy }) => restartPolicy === "Always");
  const unfinished = status.initContainerStatuses?.find(
    ({ name, state }) => state?.terminated?.exitCode !== 0 && !sidecars.some((sidecar) => sidecar.name === name),
  );
  const { running, terminated } = unfinished?.state ?? {};
  return (running ?? terminated) && unfinished;
}
