// When a namespace's archives are used, made and removed.
import type { FastStartSettings } from "../../api/install/fast-start";
import { fastStartStatus, type FastStartStatus } from "../../api/spark-application/fast-start";
import type { Archive } from "./archive";

const MINUTE_MS = 60_000;
const FIRST_RETRY_MS = 10 * MINUTE_MS;
const MAX_RETRY_MS = 360 * MINUTE_MS;
/** An archive that was used more recently does not give way, or images that take turns would be archived for ever. */
const PROTECTED_MS = 60 * MINUTE_MS;

export const isLive = ({ phase }: Archive): boolean => phase === "Making" || phase === "Ready";

export function latestOf(archives: readonly Archive[], key: string): Archive | undefined {
  return archives.filter((each) => each.key === key).sort((left, right) => right.number - left.number)[0];
}

/** A first archive that is retired is replaced at once. After that, or after a failure, the waits double. */
function nextTryAt({ number, phase, metadata }: Archive): number {
  const tries = phase === "Failed" ? number : number - 1;
  return Date.parse(metadata.creationTimestamp!) + Math.min((2 ** tries - 1) * FIRST_RETRY_MS, MAX_RETRY_MS);
}

export type Plan =
  { readonly action: "none" | "full" } | { readonly action: "make"; readonly number: number; readonly evict?: Archive };

/** Decides what to do for an image that a job has just run with. One archive of a namespace is made at a time. */
export function planFor(archives: readonly Archive[], key: string, limits: FastStartSettings, now: number): Plan {
  const latest = latestOf(archives, key);
  if (latest && (isLive(latest) || now < nextTryAt(latest))) return { action: "none" };
  const live = archives.filter(isLive).sort((left, right) => left.lastUsed - right.lastUsed);
  const evict = live.length >= limits.maxPerNamespace ? live[0] : undefined;
  if (evict && now - evict.lastUsed < PROTECTED_MS) return { action: "full" };
  if (live.some(({ phase }) => phase === "Making")) return { action: "none" };
  return { action: "make", number: (latest?.number ?? 0) + 1, evict };
}

/** Returns how a job of this image would start now. */
export function offerFor(archives: readonly Archive[], key: string, isFull: boolean): FastStartStatus {
  const latest = latestOf(archives, key);
  if (latest?.phase === "Ready") return fastStartStatus("Mounted", { archive: latest.metadata.name });
  if (latest?.phase === "Failed") return fastStartStatus("NotMade", { detail: latest.detail });
  return fastStartStatus(isFull && latest?.phase !== "Making" ? "LimitReached" : "NotReady");
}

export function isUnused({ lastUsed }: Archive, { maxUnusedDays }: FastStartSettings, now: number): boolean {
  return now - lastUsed >= maxUnusedDays * 1440 * MINUTE_MS;
}

/** An archive that is not in use stays only while it holds back the next try for its image. */
export function isForgettable(archive: Archive, archives: readonly Archive[], now: number): boolean {
  const isPast = now >= Date.parse(archive.metadata.creationTimestamp!) + 2 * MAX_RETRY_MS;
  return isPast || archive.detail === undefined || latestOf(archives, archive.key)?.number !== archive.number;
}
