import { contentHash } from "../../api/content-hash";
import type { HistoryServer } from "../../api/history-server/kind";
import { refuse } from "../../api/invalid-input";
import { parseFlag } from "../../api/spark-properties";
import type { Group } from "./groups";
import { logStoreOf } from "./log-store";

const CLEANER = "spark.history.fs.cleaner";
const COMPACTION = "spark.history.fs.eventLog.rolling.maxFilesToRetain";

export const isCleaningKey = (key: string): boolean => key.startsWith(`${CLEANER}.`) || key === COMPACTION;

/** The properties that make a server delete or rewrite logs. Their defaults hold only inside their own blocks. */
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

/** Of the running groups that read this group's directory, the one that cleans it. Two would race each other. */
export function cleanerOf(server: HistoryServer, groups: readonly Group[], group: Group): Group | undefined {
  const { id } = logStoreOf(server, group);
  const willing = groups.filter((each) => destroysLogs(cleaningConf(each)) && logStoreOf(server, each).id === id);
  const dissenter = willing.find((each) => contentHash(cleaningConf(each)) !== contentHash(cleaningConf(willing[0]!)));
  if (dissenter) {
    refuse(
      `${dissenter.key}.config.history`,
      undefined,
      `differs from that of group ${willing[0]!.name}, which reads the same logs: make them equal`,
    );
  }
  return willing.find(({ replicas }) => replicas === 1) ?? willing.find(({ replicas }) => replicas > 1) ?? willing[0];
}
