// Gang scheduling: what a batch scheduler needs to start a driver only when its initial executors also fit.
import type { V1Pod, V1PodSpec } from "@kubernetes/client-node";
import { objectOf, type Kind, type KubeObject } from "../../api/kinds";
import { parseQuantity } from "../../api/kubernetes-syntax";
import type { Application } from "../../api/spark-application/kind";
import type { Role, RoleSpec } from "../../api/spark-application/role";
import { childMetadata } from "./child-metadata";
import type { Context } from "./context";
import type { Executors } from "./executor-template";
import { amountsOfApplication, amountsOfPod, asQuantities, executorSpec } from "./footprint";
import { batchSchedulerOf, podGroupOf, VOLCANO, YUNIKORN } from "./gang-schedulers";
import { readLabels } from "./pod-labels";
import { entryPath } from "./spark-conf";

export interface PodGroup {
  readonly kind: Kind;
  readonly object: KubeObject;
}

function gangMetadataOf(application: Application, role: Role): Pick<RoleSpec, "labels" | "annotations"> {
  const { batchScheduler, batchSchedulerOptions: { queue } = {} } = application.spec;
  if (batchScheduler === YUNIKORN) {
    return { annotations: { "yunikorn.apache.org/task-group-name": `spark-${role}` }, labels: queue ? { queue } : {} };
  }
  const { name } = podGroupOf(application)!;
  return batchScheduler === VOLCANO
    ? { annotations: { "scheduling.k8s.io/group-name": name } }
    : { labels: { "scheduling.x-k8s.io/pod-group": name } };
}

/** Returns the application with both roles assigned to its batch scheduler and its gang. */
export function assignGang(application: Application): Application {
  const spec = { ...application.spec, batchScheduler: batchSchedulerOf(application.spec) };
  if (!spec.batchScheduler) return application;
  const assignRole = <Spec extends RoleSpec>(fields: Spec, role: Role): Spec => {
    const { labels, annotations } = gangMetadataOf({ ...application, spec }, role);
    return {
      ...fields,
      schedulerName: spec.batchScheduler,
      labels: { ...fields.labels, ...labels },
      annotations: { ...fields.annotations, ...annotations },
    };
  };
  return {
    ...application,
    spec: { ...spec, driver: assignRole(spec.driver, "driver"), executor: assignRole(spec.executor, "executor") },
  };
}

/**
 * Returns the driver pod prepared for its scheduler, and any PodGroup to create before the pod. Resource sizes come
 * from the built pods.
 */
export function buildGang(context: Context, pod: V1Pod, executors: Executors): { pod: V1Pod; group?: PodGroup } {
  const { application } = context;
  warnOfUnusedOptions(context);
  if (application.spec.batchScheduler === YUNIKORN) return { pod: withTaskGroups(context, pod, executors) };
  const group = podGroupOf(application);
  if (!group) return { pod };
  const { resources, queue, priorityClassName } = application.spec.batchSchedulerOptions ?? {};
  const spec = {
    // Executors exist only after the driver starts, so minResources, not minMember, reserves capacity for them.
    minMember: 1,
    minResources: resources
      ? parseResources(context, resources)
      : asQuantities(amountsOfApplication(pod.spec!, executors)),
    ...(application.spec.batchScheduler === VOLCANO && { queue, priorityClassName }),
  };
  const metadata = childMetadata(context, group.name);
  return { pod, group: { kind: group.kind, object: objectOf(group.kind, metadata, { spec }) } };
}

function warnOfUnusedOptions({ application: { spec }, findings }: Context): void {
  const { batchScheduler, batchSchedulerOptions = {} } = spec;
  const others = batchScheduler === YUNIKORN ? ["queue"] : ["resources"];
  const used = batchScheduler === VOLCANO ? Object.keys(batchSchedulerOptions) : others;
  for (const option of Object.keys(batchSchedulerOptions).filter((each) => !batchScheduler || !used.includes(each))) {
    findings.warn(
      `spec.batchSchedulerOptions.${option}`,
      undefined,
      `has no effect with ${batchScheduler || "no batchScheduler"}: remove it`,
    );
  }
}

function parseResources({ findings }: Context, resources: Record<string, string | number>): Record<string, string> {
  const entries = Object.entries(resources).map(([name, quantity]) => [name, String(quantity)] as const);
  for (const [name, quantity] of entries) {
    // Kubernetes reads a memory size of 512m as half a byte, not as Spark's 512 MiB.
    if (parseQuantity(quantity) !== undefined && !(name === "memory" && quantity.endsWith("m"))) continue;
    findings.refuse(
      entryPath("spec.batchSchedulerOptions.resources", name),
      quantity,
      "is not a Kubernetes quantity: write one such as 512Mi or 2Gi",
    );
  }
  return Object.fromEntries(entries);
}

/** YuniKorn reserves capacity with placeholder pods, which need the same placement constraints as the real pods. */
function withTaskGroups({ application, conf }: Context, pod: V1Pod, executors: Executors): V1Pod {
  const taskGroup = (role: Role, minMember: number, spec: V1PodSpec): object => {
    const fromConf = ["spark.kubernetes.", `spark.kubernetes.${role}.`].map((stem) =>
      readLabels(conf, `${stem}node.selector.`),
    );
    const { tolerations, affinity, topologySpreadConstraints } = spec;
    return {
      name: `spark-${role}`,
      minMember,
      minResource: asQuantities(amountsOfPod(spec)),
      nodeSelector: { ...spec.nodeSelector, ...fromConf[0], ...fromConf[1] },
      labels: application.spec[role].labels,
      ...{ tolerations, affinity, topologySpreadConstraints },
    };
  };
  const { initialCount } = executors;
  const groups = [
    taskGroup("driver", 1, pod.spec!),
    ...(initialCount > 0 ? [taskGroup("executor", initialCount, executorSpec(executors))] : []),
  ];
  const annotations = { ...pod.metadata!.annotations, "yunikorn.apache.org/task-groups": JSON.stringify(groups) };
  return { ...pod, metadata: { ...pod.metadata, annotations } };
}
