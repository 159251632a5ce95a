export {
  archiveName,
  buildArchive,
  keyFor,
  readArchive,
  stateAnnotations,
  type Archive,
  type ArchiveState,
} from "./archive";
export { buildArchiveClaim, buildArchiveJob } from "./archive-job";
export { obstacleIn, withArchive, withoutArchive } from "./mount";
export { isForgettable, isLive, isUnused, latestOf, offerFor, planFor } from "./policy";
export { isStuckOnArchive, MOUNT_GRACE_MS } from "./stuck-volume";
