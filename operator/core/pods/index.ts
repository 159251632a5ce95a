export { CODE_DIR, CODE_KEY, codePathOf, mainFileInCode, UNPACK_CONTAINER, withUnpackedCode } from "./code";
export { referencesOf, requestedMounts } from "./customise-container";
export { allContainers, customisePod, volumesUsedBy, withoutUnknownMounts } from "./customise-pod";
export { restoreDroppedFields } from "./dropped-fields";
export { settingsLike, unfinishedInitContainer, withInitContainer } from "./init-containers";
export { LOCAL_DIR_PREFIX, localDirsInConf } from "./local-dirs";
export { isOnLostNode, isStranded, isStrandedExecutor, lostSince, markedLostAt } from "./lost-node";
export { addLast, addMissing, byName, overlay, unlessEmpty } from "./merge";
export { exporterPort, hasMetricsFiles, METRICS_DIR, metricsConfigMapName } from "./metrics";
export { configMapMounts, mountVolume, SPARK_CONFIG_MAP_DIR, volumeNameFor, withMounted, type Mounted } from "./mounts";
export { pythonPathOf } from "./python-path";
export { DEPENDENCIES_DIR, SENT_REQUIREMENTS, withRoomForRequirements } from "./requirements";
export {
  containerOnlyFields,
  needsPrivilegeEscalation,
  restrictedPod,
  SPARK_ID,
  UNPRIVILEGED,
  withoutContainerFields,
} from "./security-context";
export { findSparkContainer, SPARK_CONTAINER, withSparkContainer } from "./spark-container";
export { sparkIsAtLeast } from "./spark-version";
export { mergePod } from "./strategic-merge";
export { fieldsNeedingWebhook } from "./webhook-fields";
export { isAfterMounts, isLocalVolume, isMountFailure, isVolumeConflict } from "./volume-waits";
