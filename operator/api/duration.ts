export const DAY_MS = 86_400_000;

const SECONDS_PER_UNIT: Record<string, number> = { ns: 1e-9, us: 1e-6, µs: 1e-6, ms: 1e-3, s: 1, m: 60, h: 3600 };

/** Matches a duration in Go's format, such as 1m30s. */
export const DURATION = /^(0|(\d+(\.\d+)?(ns|us|µs|ms|s|m|h))+)$/;

export function durationSeconds(duration: string): number {
  const terms = [...duration.matchAll(/([\d.]+)(\D+)/g)];
  return terms.reduce((sum, [, amount, unit]) => sum + Number(amount) * SECONDS_PER_UNIT[unit!]!, 0);
}

/** Formats whole seconds in Go's format. */
export function formatDuration(seconds: number): string {
  const hours = Math.floor(seconds / 3600);
  const minutes = Math.floor(seconds / 60) % 60;
  return `${hours > 0 ? `${hours}h` : ""}${seconds >= 60 ? `${minutes}m` : ""}${seconds % 60}s`;
}

/** Returns the whole seconds between two timestamps, or 0 if clocks that disagree have put the end first. */
export function secondsBetween(start: string, end: string): number {
  return Math.max(0, Math.round((Date.parse(end) - Date.parse(start)) / 1000));
}
