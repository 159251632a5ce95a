import { posix } from "node:path";
import { contentHash } from "../../api/content-hash";
import type { HistoryServer } from "../../api/history-server/kind";
import { refuse } from "../../api/invalid-input";
import { derivedName } from "../../api/names";
import type { Group } from "./groups";

const DEFAULT_DIRECTORY = "/tmp/spark-events";

/** Where a group's event logs lie. */
export interface LogStore {
  /** The same for groups that read the same logs. */
  readonly id: string;
  /** As the server's Spark names it. */
  readonly uri: string;
  /** For a volume: its claim, and where the server mounts it. */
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
      "is not a directory for logs: write a path such as /spark-events, or a whole URI",
    );
  }
  if (mountMode === "s3") return inBucket(server, group, path);
  // The name follows from the server's and the directory's, so a server made again finds its logs.
  const claim = existingClaim ?? derivedName(server.metadata.name, `logs-${contentHash(path).slice(0, 8)}`);
  return { id: `pvc://${claim}`, uri: `file:${path}`, volume: { claim, path } };
}

function inBucket({ spec }: HistoryServer, { key }: Group, path: string): LogStore {
  const bucket =
    spec.clusterConfig?.s3Bucket?.inline?.bucket ??
    refuse(`${key}.config.eventLog.mountMode`, "s3", "needs a bucket: set spec.clusterConfig.s3Bucket");
  const uri = `s3a://${bucket}${path}`;
  return { id: uri, uri };
}

/** The group whose directory jobs are to write to, if any. */
export function collectingGroup(server: HistoryServer, groups: readonly Group[]): Group | undefined {
  const [first, ...others] = groups.filter(({ config }) => config.eventLog?.enabled);
  if (!first) return undefined;
  const store = logStoreOf(server, first);
  const rival = others.find((group) => logStoreOf(server, group).id !== store.id);
  if (rival)
    refuse(
      `${rival.key}.config.eventLog.enabled`,
      true,
      `asks for the logs that group ${first.name} collects elsewhere: keep one`,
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

/** The namespaces whose jobs' logs the server asks for. It needs no bucket to be resolved. */
export function reservedNamespaces({ metadata }: HistoryServer, groups: readonly Group[]): string[] {
  const collecting = groups.filter(({ config }) => config.eventLog?.enabled);
  return [...new Set(collecting.flatMap(({ config }) => [metadata.namespace, ...(config.eventLog!.namespaces ?? [])]))];
}
