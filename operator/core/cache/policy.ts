// When a namespace's entries are used, made and removed. Each function takes the entries of one kind of content.
import { DAY_MS } from "../../api/duration";
import type { FastStartSettings } from "../../api/install/fast-start";
import type { Content, Entry, Subject } from "./entry";

const MINUTE_MS = 60_000;
const FIRST_RETRY_MS = 10 * MINUTE_MS;
const MAX_RETRY_MS = 360 * MINUTE_MS;
const MAX_UPKEEP_MS = 10 * MINUTE_MS;
/** An entry that was used more recently does not give way, or entries that take turns would be made for ever. */
const PROTECTED_MS = 60 * MINUTE_MS;

type Limits = Pick<FastStartSettings, "size" | "maxPerNamespace">;

export function limitsOf(settings: FastStartSettings, content: Content): Limits {
  return content === "Archive" ? settings : settings.dependencies;
}

export const isLive = ({ phase }: Entry): boolean => phase === "Making" || phase === "Ready";

export function latestOf(entries: readonly Entry[], key: string): Entry | undefined {
  return entries.filter((each) => each.key === key).sort((left, right) => right.number - left.number)[0];
}

/** A first entry that is retired is replaced at once. After that, or after a failure, the waits double. */
function nextTryAt({ number, phase, metadata }: Entry): number {
  const tries = phase === "Failed" ? number : number - 1;
  return Date.parse(metadata.creationTimestamp!) + Math.min((2 ** tries - 1) * FIRST_RETRY_MS, MAX_RETRY_MS);
}

export type Plan =
  { readonly action: "none" | "full" } | { readonly action: "make"; readonly number: number; readonly evict?: Entry };

/** Decides what to do about an entry that a job has just run without. One is made at a time. */
export function planFor(entries: readonly Entry[], key: string, limits: Limits, now: number): Plan {
  const latest = latestOf(entries, key);
  if (latest && (isLive(latest) || now < nextTryAt(latest))) return { action: "none" };
  const live = entries.filter(isLive).sort((left, right) => left.lastUsed - right.lastUsed);
  const evict = live.length >= limits.maxPerNamespace ? live[0] : undefined;
  if (evict && now - evict.lastUsed < PROTECTED_MS) return { action: "full" };
  if (live.some(({ phase }) => phase === "Making")) return { action: "none" };
  return { action: "make", number: (latest?.number ?? 0) + 1, evict };
}

/** The entry that a job may mount, or why there is none. */
export interface Offer {
  readonly reason: "Mounted" | "NotMade" | "NotReady" | "LimitReached" | "VolumeUnavailable";
  readonly entry?: string;
  readonly detail?: string;
}

export type CacheOffer = (subject: Subject) => Offer;

export function offerFor(entries: readonly Entry[], key: string, isFull: boolean): Offer {
  const latest = latestOf(entries, key);
  if (latest?.phase === "Ready") return { reason: "Mounted", entry: latest.metadata.name };
  if (latest?.phase === "Failed") return { reason: "NotMade", detail: latest.detail };
  return { reason: isFull && latest?.phase !== "Making" ? "LimitReached" : "NotReady" };
}

export function isOutdated(entry: Entry, { maxUnusedDays, dependencies }: FastStartSettings, now: number): boolean {
  const age = now - Date.parse(entry.metadata.creationTimestamp!);
  const hasExpired = entry.isUnpinned === true && age >= dependencies.maxUnpinnedDays * DAY_MS;
  return hasExpired || now - entry.lastUsed >= maxUnusedDays * DAY_MS;
}

/** Returns how often the time of an entry's last use is written, and `isOutdated` is asked. */
export function upkeepMs({ maxUnusedDays, dependencies }: FastStartSettings): number {
  return Math.min(MAX_UPKEEP_MS, (Math.min(maxUnusedDays, dependencies.maxUnpinnedDays) * DAY_MS) / 4);
}

/** An entry that is not in use stays only while it holds back the next try for its key. */
export function isForgettable(entry: Entry, entries: readonly Entry[], now: number): boolean {
  const isPast = now >= Date.parse(entry.metadata.creationTimestamp!) + 2 * MAX_RETRY_MS;
  return isPast || entry.detail === undefined || latestOf(entries, entry.key)?.number !== entry.number;
}
