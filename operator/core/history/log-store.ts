import { posix } from "node:path";
import { contentHash } from "../../api/content-hash";
import type { HistoryServer } from "../../api/history-server/kind";
import { refuse } from "../../api/invalid-input";
import { derivedName } from "../../api/names";
import type { Group } from "./groups";

const DEFAULT_DIRECTORY = "/tmp/spark-events";

/** The location of a group's event logs. */
export interface LogStore {
  /** An identifier that is equal for groups that read the same logs. */
  readonly id: string;
  /** The log directory as the history server's Spark configuration names it. */
  readonly uri: string;
  /** The PersistentVolumeClaim and its mount path in the server, if the logs are on a volume. */
  readonly volume?: { readonly claim: string; readonly path: string };
}

export function logStoreOf(server: HistoryServer, group: Group): LogStore {
  const { dir = DEFAULT_DIRECTORY, mountMode, existingClaim } = group.config.eventLog ?? {};
  if (/^(?!file:)[a-z][a-z0-9+.-]*:\/\//i.test(dir)) return { id: dir.replace(/\/$/, ""), uri: dir };
  const path = posix.resolve("/", dir.replace(/^file:/, ""));
  if (path === "/" || /[:\p{Cc}]/u.test(path)) {
    refuse(
      `${group.key}.config.eventLog.dir`,
      dir,
      "is not a valid log directory: write a path such as /spark-events, or a full URI",
    );
  }
  if (mountMode === "s3") return bucketStoreOf(server, group, path);
  // The claim's name is derived from the server's name and the directory, so a recreated server finds its logs.
  const claim = existingClaim ?? derivedName(server.metadata.name, `logs-${contentHash(path).slice(0, 8)}`);
  return { id: `pvc://${claim}`, uri: `file:${path}`, volume: { claim, path } };
}

function bucketStoreOf({ spec }: HistoryServer, { key }: Group, path: string): LogStore {
  const bucket =
    spec.clusterConfig?.s3Bucket?.inline?.bucket ??
    refuse(`${key}.config.eventLog.mountMode`, "s3", "needs a bucket: set spec.clusterConfig.s3Bucket");
  const uri = `s3a://${bucket}${path}`;
  return { id: uri, uri };
}

/** Returns the group whose directory applications write their event logs to, if any. */
export function collectingGroup(server: HistoryServer, groups: readonly Group[]): Group | undefined {
  const [first, ...others] = groups.filter(({ config }) => config.eventLog?.enabled);
  if (!first) return undefined;
  const store = logStoreOf(server, first);
  const conflicting = others.find((group) => logStoreOf(server, group).id !== store.id);
  if (conflicting)
    refuse(
      `${conflicting.key}.config.eventLog.enabled`,
      true,
      `conflicts with group ${first.name}, which collects event logs in another directory: enable only one`,
    );
  if (store.volume && first.config.eventLog!.namespaces?.length) {
    refuse(
      `${first.key}.config.eventLog.namespaces`,
      undefined,
      "cannot work with a volume, which other namespaces cannot mount: use an object store",
    );
  }
  return first;
}

/** Returns the namespaces whose event logs the server reserves. A bucket reference need not be resolved first. */
export function reservedNamespaces({ metadata }: HistoryServer, groups: readonly Group[]): string[] {
  const collecting = groups.filter(({ config }) => config.eventLog?.enabled);
  return [...new Set(collecting.flatMap(({ config }) => [metadata.namespace, ...(config.eventLog!.namespaces ?? [])]))];
}
