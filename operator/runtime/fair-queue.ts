import { refOf } from "./keys";

/** Keys in a line for each namespace. The namespaces take turns, so one team's burst does not hold up another's job. */
export class FairQueue {
  /** In the order of their turns. With each key, the time since which it has waited. */
  private readonly namespaces = new Map<string, Map<string, number>>();
  size = 0;

  /** A key that is in line already keeps its place. */
  add(key: string, since: number): void {
    const { namespace } = refOf(key);
    const line = this.namespaces.get(namespace) ?? new Map<string, number>();
    if (line.has(key)) return;
    this.namespaces.set(namespace, line.set(key, since));
    this.size++;
  }

  /** Gives the time since which the key had waited, if it had. */
  remove(key: string): number | undefined {
    const { namespace } = refOf(key);
    const line = this.namespaces.get(namespace);
    const since = line?.get(key);
    if (line?.delete(key)) this.size--;
    if (line?.size === 0) this.namespaces.delete(namespace);
    return since;
  }

  take(): [key: string, since: number] | undefined {
    const [namespace, line] = this.namespaces.entries().next().value ?? [];
    if (!line) return undefined;
    const first = line.entries().next().value!;
    this.namespaces.delete(namespace!);
    this.namespaces.set(namespace!, line);
    this.remove(first[0]);
    return first;
  }
}
