const SECONDS_PER_UNIT: Record<string, number> = { ns: 1e-9, us: 1e-6, µs: 1e-6, ms: 1e-3, s: 1, m: 60, h: 3600 };

/** A Go duration such as 1m30s, rounded up. */
export function durationSeconds(duration: string): number {
  const terms = [...duration.matchAll(/([\d.]+)(\D+)/g)];
  return Math.ceil(terms.reduce((sum, [, amount, unit]) => sum + Number(amount) * SECONDS_PER_UNIT[unit!]!, 0));
}

/** Spark's `512m` would be half a byte to Kubernetes, and `2g` no quantity at all, so they become 512Mi and 2Gi. */
export function toQuantity(size: string): string {
  return size.replace(/[kmgtK]$/, (unit) => `${unit.toUpperCase()}i`);
}

export function mebibytesOf(size: string): number {
  const [, amount, unit = "", binary] = /^([\d.]+)([KMGT])?(i)?$/.exec(toQuantity(size))!;
  return (Number(amount) * (binary ? 1024 : 1000) ** (unit ? "KMGT".indexOf(unit) + 1 : 0)) / 2 ** 20;
}
