import { parseQuantity } from "../../api/kubernetes-syntax";

/** Spark's `512m` would be half a byte to Kubernetes, and `2g` no quantity at all, so they become 512Mi and 2Gi. */
export function toQuantity(size: string): string {
  return size.replace(/[kmgtK]$/, (unit) => `${unit.toUpperCase()}i`);
}

export function mebibytesOf(size: string): number {
  return parseQuantity(toQuantity(size))! / 2 ** 20;
}
