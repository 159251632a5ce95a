import { contentHash } from "../../api/content-hash";
import type { HistoryServer } from "../../api/history-server/kind";
import { refuse } from "../../api/invalid-input";
import { objectOf, VOLUME_CLAIM, type KubeObject } from "../../api/kinds";
import { ANNOTATIONS } from "../../api/labels";
import { toQuantity } from "../../api/memory";
import type { Group } from "./groups";
import { logStoreOf } from "./log-store";
import { metadataOf } from "./server-metadata";

/** Builds one PersistentVolumeClaim for each log directory, however many groups read it. */
export function buildClaims(server: HistoryServer, groups: readonly Group[]): KubeObject[] {
  const claims = new Map<string, KubeObject>();
  for (const group of groups) {
    const { volume } = logStoreOf(server, group);
    if (!volume || group.config.eventLog?.existingClaim) continue;
    const claim = buildClaim(server, group, volume.claim);
    if (contentHash(claims.get(volume.claim) ?? claim) !== contentHash(claim)) {
      refuse(
        `${group.key}.config`,
        undefined,
        `has different storage settings from another group that reads ${volume.path}: set storage once, on the role`,
      );
    }
    claims.set(volume.claim, claim);
  }
  return [...claims.values()];
}

function buildClaim(server: HistoryServer, { config }: Group, name: string): KubeObject {
  const { accessModes = ["ReadWriteOnce"], keepClaim = true } = config.eventLog ?? {};
  const { capacity = "10Gi", storageClass } = config.resources!.storage!;
  const annotations = keepClaim ? { [ANNOTATIONS.keptFor]: server.metadata.name } : undefined;
  const spec = {
    accessModes,
    storageClassName: storageClass,
    resources: { requests: { storage: toQuantity(capacity) } },
  };
  return objectOf(VOLUME_CLAIM, { ...metadataOf(server, name), annotations }, { spec });
}

/** Returns whether a pod on a second node may be unable to mount the group's volume. */
export function isBoundToOneNode(server: HistoryServer, group: Group): boolean {
  return (
    logStoreOf(server, group).volume !== undefined && !group.config.eventLog?.accessModes?.includes("ReadWriteMany")
  );
}
