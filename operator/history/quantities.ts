/** Spark's `512m` would be half a byte to Kubernetes, and `2g` no quantity at all, so they become 512Mi and 2Gi. */
export function toQuantity(size: string): string {
  return size.replace(/[kmgtK]$/, (unit) => `${unit.toUpperCase()}i`);
}

export function mebibytesOf(size: string): number {
  const [, amount, unit = "", binary] = /^([\d.]+)([KMGT])?(i)?$/.exec(toQuantity(size))!;
  return (Number(amount) * (binary ? 1024 : 1000) ** (unit ? "KMGT".indexOf(unit) + 1 : 0)) / 2 ** 20;
}
