import type { V1Pod } from "@kubernetes/client-node";
import { fastStartStatus, type FastStartReason, type FastStartStatus } from "../../api/spark-application/fast-start";
import { obstacleIn, withArchive } from "../fast-start";
import { ROLES, type Context } from "./context";
import { resolveImage } from "./image";
import { findSparkContainer } from "../pods";
import { ENV_PREFIX } from "./role-conf";

/** Returns how this image can start, before the application's own settings are checked for obstacles. */
export type ArchiveOffer = (image: string) => FastStartStatus;

interface Pods {
  readonly driver: V1Pod;
  readonly template: V1Pod;
}

function obstacleTo({ application, conf }: Context, driver: V1Pod): FastStartReason | undefined {
  if (application.spec.fastStart === false) return "OptedOut";
  if (ROLES.some((role) => conf.get(`spark.${role}.extraClassPath`)?.trim())) return "ClassPath";
  return obstacleIn(findSparkContainer(driver.spec!.containers, "driver")!);
}

function suitsExecutors(context: Context, template: V1Pod): boolean {
  const container = findSparkContainer(template.spec!.containers, "executor")!;
  const env = [...(container.env ?? []), ...context.conf.withPrefix(ENV_PREFIX.executor).map(([name]) => ({ name }))];
  const [driver, executor] = ROLES.map((role) => resolveImage(context, role).image);
  return driver === executor && !obstacleIn({ ...container, env });
}

/** Mounts the image's archive in the pods that can use it, and returns what the run's status should say. */
export function withFastStart(context: Context, pods: Pods, offer?: ArchiveOffer): Pods & { status?: FastStartStatus } {
  if (!offer) return pods;
  const obstacle = obstacleTo(context, pods.driver);
  const status = obstacle ? fastStartStatus(obstacle) : offer(resolveImage(context, "driver").image ?? "");
  const { archive } = status;
  if (!archive) return { ...pods, status };
  const { application } = context;
  return {
    status,
    driver: withArchive(pods.driver, "driver", archive, application),
    template: suitsExecutors(context, pods.template)
      ? withArchive(pods.template, "executor", archive, application)
      : pods.template,
  };
}
