import { DAY_MS } from "../../api/duration";
import type { RunRecords } from "../../api/install/run-records";
import { byAge, type StoredMeta } from "../../api/kinds";
import { parseMebibytes } from "../../api/memory";
import type { StoredRun } from "../../api/spark-run/kind";

/** All that the operator remembers of a record. */
export interface RecordSummary {
  readonly metadata: StoredMeta;
  readonly bytes: number;
  /** The part of `bytes` that its log tails take. */
  readonly logBytes: number;
}

const sizeOf = (value: unknown): number => (value ? Buffer.byteLength(JSON.stringify(value)) : 0);

export function summaryOf(run: StoredRun): RecordSummary {
  const { name, namespace, uid, resourceVersion, creationTimestamp } = run.metadata;
  const metadata = { name, namespace, uid, resourceVersion, creationTimestamp };
  return { metadata, bytes: sizeOf(run), logBytes: sizeOf(run.spec.logs) };
}

export interface Pruning {
  readonly toDelete: RecordSummary[];
  /** The records that lose their log tails. */
  readonly toStrip: RecordSummary[];
  /** When the oldest record that stays will be too old, in epoch milliseconds. */
  readonly nextExpiry?: number;
}

/**
 * Brings one namespace's records within their bounds. Each job namespace has a fixed share of the total size, so what
 * one namespace stores never costs another a record.
 */
export function planPruning(
  records: readonly RecordSummary[],
  limits: RunRecords,
  { namespaces, now }: { namespaces: number; now: number },
): Pruning {
  const expiryOf = ({ metadata }: RecordSummary): number =>
    Date.parse(metadata.creationTimestamp!) + limits.maxAgeDays * DAY_MS;
  const newestFirst = records.toSorted(byAge).reverse();
  let room = (parseMebibytes(limits.maxTotalSize)! * 2 ** 20) / namespaces;
  const takeRoom = (bytes: number): boolean => {
    if (bytes > room) return false;
    room -= bytes;
    return true;
  };
  // Records get the room first, and tails what is left.
  const end = newestFirst.findIndex(
    (record, index) =>
      index >= limits.maxPerNamespace || expiryOf(record) <= now || !takeRoom(record.bytes - record.logBytes),
  );
  const kept = end < 0 ? newestFirst : newestFirst.slice(0, end);
  const withLogs = kept.filter(({ logBytes }) => logBytes > 0);
  const firstStripped = withLogs.findIndex(({ logBytes }) => !takeRoom(logBytes));
  return {
    toDelete: newestFirst.slice(kept.length),
    toStrip: firstStripped < 0 ? [] : withLogs.slice(firstStripped),
    nextExpiry: kept.length > 0 ? expiryOf(kept.at(-1)!) : undefined,
  };
}
