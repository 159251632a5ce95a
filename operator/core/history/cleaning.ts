import { contentHash } from "../../api/content-hash";
import type { HistoryServer } from "../../api/history-server/kind";
import { refuse } from "../../api/invalid-input";
import { parseFlag } from "../../api/spark-properties";
import type { Group } from "./groups";
import { logStoreOf } from "./log-store";

const CLEANER = "spark.history.fs.cleaner";
const ENABLED = `${CLEANER}.enabled`;
const MAX_NUM = `${CLEANER}.maxNum`;
const MAX_AGE = `${CLEANER}.maxAge`;
const COMPACTION = "spark.history.fs.eventLog.rolling.maxFilesToRetain";

const DEFAULT_LIMITS = { [MAX_NUM]: "50", [MAX_AGE]: "7d" };
/**
 * Spark has no value for "never", and 0 or -1 would delete every log. It subtracts the age from the present time in
 * 64-bit milliseconds, which a century does not overflow.
 */
const NO_AGE_LIMIT = "36500d";

export const isCleaningKey = (key: string): boolean => key.startsWith(`${CLEANER}.`) || key === COMPACTION;

/** Returns the properties that make a server delete or compact logs. Each of the two happens only on request. */
export function cleaningConf(group: Group): Record<string, string> {
  const { fsCleaner, fsEventLogRollingMaxFiles } = group.config.history ?? {};
  const fields = Object.entries({
    [ENABLED]: fsCleaner && (fsCleaner.enabled ?? true),
    [MAX_NUM]: fsCleaner?.maxNum,
    [MAX_AGE]: fsCleaner?.maxAge,
    [COMPACTION]: fsEventLogRollingMaxFiles,
  }).flatMap(([key, value]) => (value === undefined ? [] : [[key, String(value)] as const]));
  const overrides = Object.entries(group.conf).filter(([key]) => isCleaningKey(key));
  const written = Object.fromEntries([...fields, ...overrides]);
  if (!parseFlag(written[ENABLED])) return written;
  checkAge(group);
  // A limit that the user wrote stands alone. Spark itself has no limit on the number, but one of 7 days on the age.
  if (MAX_NUM in written || MAX_AGE in written) return { [MAX_AGE]: NO_AGE_LIMIT, ...written };
  return { ...(fsCleaner && DEFAULT_LIMITS), ...written };
}

/** Whoever writes 30 or 6m means days or months, and Spark would delete nearly every log. */
function checkAge({ config, key }: Group): void {
  const age = config.history?.fsCleaner?.maxAge ?? "";
  const [, amount, minutes] = /^(\d+)(m)?$/i.exec(age) ?? [];
  if (amount === undefined || Number(amount) * (minutes ? 60 : 1) >= 3600) return;
  const [meaning, unit] = minutes ? ["minutes", "min"] : ["seconds", "s"];
  refuse(
    `${key}.config.history.fsCleaner.maxAge`,
    age,
    `means ${amount} ${meaning} to Spark: write an age in days, such as 30d, or ${amount}${unit} if you mean it`,
  );
}

export function destroysLogs(conf: Readonly<Record<string, string>>): boolean {
  return parseFlag(conf[ENABLED]) || COMPACTION in conf;
}

const MS_PER_UNIT: Record<string, number> = { ms: 1, s: 1000, m: 60_000, min: 60_000, h: 3_600_000, d: 86_400_000 };

/** Returns how much a server keeps by age, by number and by files. A limit that cannot be read is NaN. */
function limitsOf(conf: Readonly<Record<string, string>>): number[] {
  const [, amount, unit = "s"] =
    /^(\d+)([a-z]+)?$/.exec((conf[MAX_AGE] ?? DEFAULT_LIMITS[MAX_AGE]).toLowerCase()) ?? [];
  const cleaned = [Number(amount) * MS_PER_UNIT[unit]!, Number(conf[MAX_NUM] ?? Infinity)];
  return [...(parseFlag(conf[ENABLED]) ? cleaned : [Infinity, Infinity]), Number(conf[COMPACTION] ?? Infinity)];
}

/** Returns whether a server with the properties `after` keeps all that one with `before` does. */
export function keepsAsMuch(
  after: Readonly<Record<string, string>>,
  before: Readonly<Record<string, string>>,
): boolean {
  const earlier = limitsOf(before);
  return limitsOf(after).every((limit, index) => limit >= earlier[index]!);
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
