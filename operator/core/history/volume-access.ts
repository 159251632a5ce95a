// What a driver needs to write event logs to the server's volume, such that the server can read them.
import type { V1Lifecycle, V1PodSpec } from "@kubernetes/client-node";
import type { PodDefaults } from "../../api/install/pod-defaults";
import type { RoleSpec } from "../../api/spark-application/role";
import type { ApplicationSpec } from "../../api/spark-application/spec";
import { findSparkContainer, mountVolume, SPARK_ID } from "../pods";
import { withDriverMount } from "./driver-volumes";

/** Drivers mount the volume here rather than at the server's log directory, which may be /tmp. */
export const MOUNT_PATH = "/mnt/spark-event-logs";
const VOLUME = "spark-event-logs";

/**
 * Spark lets only a log's owner and group read it, and on a volume that ignores fsGroup, such as NFS, that group is the
 * driver's own. This script waits in the background for each SparkContext's log, and gives it to the server's group.
 * Later files of a rolling log inherit the group. Its names are spelled out, because listing a large directory on NFS
 * is slow.
 */
const SHARE_LOG = `(
  cd ${MOUNT_PATH} || exit
  id=$SPARK_APPLICATION_ID
  is_private() { [ -e "$1" ] && [ "$(stat -c %g "$1")" != ${SPARK_ID} ]; }
  while sleep 0.5; do
    if is_private "eventlog_v2_$id/appstatus_$id.inprogress"; then
      chgrp ${SPARK_ID} "eventlog_v2_$id" && chmod g+s "eventlog_v2_$id"
      chgrp -R ${SPARK_ID} "eventlog_v2_$id"
    fi
    for codec in "" .lz4 .lzf .snappy .zstd; do
      is_private "$id$codec.inprogress" && chgrp ${SPARK_ID} "$id$codec.inprogress"
    done
  done
) </dev/null >/dev/null 2>&1 &
exec "$@"`;

/** `pod` is the driver's pod without an event log. */
export function withVolumeAccess(
  spec: ApplicationSpec,
  pod: V1PodSpec,
  claimName: string,
  common: PodDefaults,
): ApplicationSpec {
  // A cluster that assigns IDs gives the same ones to the driver and the server, which share a namespace.
  const driver = { ...spec.driver, ...(!common.assignedUserIds && inServerGroup(spec.driver)) };
  const mounted = mountVolume({ name: VOLUME, persistentVolumeClaim: { claimName } }, MOUNT_PATH);
  return withDriverMount({ ...spec, driver }, pod, mounted);
}

function inServerGroup(driver: RoleSpec): Pick<RoleSpec, "podSecurityContext" | "lifecycle"> {
  const { pod, container, lifecycle } = effectiveSettings(driver);
  const { supplementalGroups = [] } = { ...container, ...pod };
  const { runAsUser = SPARK_ID, runAsGroup = runAsUser } = { ...pod, ...container };
  return {
    // The server's fsGroup makes the volume writable by this group, so the driver can write to it as any user.
    podSecurityContext: { ...pod, supplementalGroups: [...new Set([...supplementalGroups, SPARK_ID])] },
    ...(![SPARK_ID, 0].includes(runAsGroup) && { lifecycle: withSharedLog(lifecycle ?? {}) }),
  };
}

/** Each of these fields replaces its counterpart in the template. */
function effectiveSettings(driver: RoleSpec): {
  pod: RoleSpec["podSecurityContext"];
  container: RoleSpec["securityContext"];
  lifecycle?: V1Lifecycle;
} {
  const { containers = [], securityContext } = driver.template?.spec ?? {};
  const spark = findSparkContainer(containers, "driver");
  return {
    pod: driver.podSecurityContext ?? securityContext,
    container: driver.securityContext ?? spark?.securityContext,
    lifecycle: driver.lifecycle ?? spark?.lifecycle,
  };
}

/** A container has one postStart hook, so the script ends with the driver's own command, and yields to any other kind. */
function withSharedLog(own: V1Lifecycle): V1Lifecycle {
  if (own.postStart && !own.postStart.exec) return own;
  return {
    ...own,
    postStart: { exec: { command: ["sh", "-c", SHARE_LOG, "sh"].concat(own.postStart?.exec?.command ?? []) } },
  };
}
