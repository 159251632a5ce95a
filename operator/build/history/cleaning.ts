import { contentHash } from "../../api/content-hash";
import type { HistoryServer } from "../../api/history-server/kind";
import { refuse } from "../../api/invalid-input";
import { parseFlag } from "../../api/spark-properties";
import type { Group } from "./groups";
import { logStoreOf } from "./log-store";

const CLEANER = "spark.history.fs.cleaner";
const COMPACTION = "spark.history.fs.eventLog.rolling.maxFilesToRetain";

export const isCleaningKey = (key: string): boolean => key.startsWith(`${CLEANER}.`) || key === COMPACTION;

/**
 * Returns the properties that make a server delete or compact logs. Their defaults apply only when the enclosing block,
 * `history` or `history.fsCleaner`, is present.
 */
export function cleaningConf({ config: { history }, conf }: Group): Record<string, string> {
  const { enabled = true, maxNum = 50, maxAge = "7d" } = history?.fsCleaner ?? {};
  const cleaner = {
    [`${CLEANER}.enabled`]: String(enabled),
    [`${CLEANER}.maxNum`]: String(maxNum),
    [`${CLEANER}.maxAge`]: maxAge,
  };
  return {
    ...(history?.fsCleaner && cleaner),
    ...(history && { [COMPACTION]: String(history.fsEventLogRollingMaxFiles ?? 20) }),
    ...Object.fromEntries(Object.entries(conf).filter(([key]) => isCleaningKey(key))),
  };
}

export function destroysLogs(conf: Readonly<Record<string, string>>): boolean {
  return parseFlag(conf[`${CLEANER}.enabled`]) || COMPACTION in conf;
}

/** Picks the one group that cleans this group's log directory, preferring a running one. Two cleaners would race. */
export function cleanerOf(server: HistoryServer, groups: readonly Group[], group: Group): Group | undefined {
  const { id } = logStoreOf(server, group);
  const candidates = groups.filter((each) => destroysLogs(cleaningConf(each)) && logStoreOf(server, each).id === id);
  const conflicting = candidates.find(
    (each) => contentHash(cleaningConf(each)) !== contentHash(cleaningConf(candidates[0]!)),
  );
  if (conflicting) {
    refuse(
      `${conflicting.key}.config.history`,
      undefined,
      `differs from that of group ${candidates[0]!.name}, which reads the same logs: make them equal`,
    );
  }
  return (
    candidates.find(({ replicas }) => replicas === 1) ??
    candidates.find(({ replicas }) => replicas > 1) ??
    candidates[0]
  );
}
