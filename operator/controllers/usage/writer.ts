import type { Rates } from "../../api/install/run-records";
import { labelsOf } from "../../api/labels";
import { SPARK_USAGE, type StoredUsage } from "../../api/spark-usage/kind";
import { planTotals, type AttemptUsage, type NamedUsage } from "../../core/totals";
import type { Runtime } from "../../runtime/cache";

/** A burst of attempts shares one list. Nothing watches the totals, because they would take megabytes all the time. */
const LIST_KEPT_MS = 60_000;

export interface Written {
  readonly added: readonly AttemptUsage[];
  readonly totals: readonly StoredUsage[];
}

/** Writes a namespace's totals. Each write names the version that was read, so a stale one adds nothing. */
export class TotalsWriter {
  private readonly lists = new Map<string, Map<string, StoredUsage>>();

  constructor(
    private readonly runtime: Runtime,
    private readonly rates: Rates | undefined,
  ) {}

  /** `attempts` is called after the totals have been read, so that one write takes in all that have ended by then. */
  async update(namespace: string, attempts: () => AttemptUsage[]): Promise<Written> {
    const { client, now } = this.runtime;
    const stored = this.lists.get(namespace) ?? (await this.list(namespace));
    const named = [...stored].map(([name, { spec }]) => ({ name, spec }));
    const { toWrite, toDelete, added } = planTotals(named, attempts(), { now: now(), rates: this.rates });
    try {
      for (const each of toWrite) stored.set(each.name, await this.write(namespace, each, stored.get(each.name)));
      for (const { name } of toDelete) {
        await client.delete(SPARK_USAGE, stored.get(name)!.metadata);
        stored.delete(name);
      }
    } catch (error) {
      // A write that failed may still have been stored.
      this.lists.delete(namespace);
      throw error;
    }
    return { added, totals: [...stored.values()] };
  }

  private async list(namespace: string): Promise<Map<string, StoredUsage>> {
    const listed = await this.runtime.client.list(SPARK_USAGE, { namespace });
    const stored = new Map(listed.map((each) => [each.metadata.name, each]));
    this.lists.set(namespace, stored);
    setTimeout(() => this.lists.delete(namespace), LIST_KEPT_MS).unref();
    return stored;
  }

  private write(namespace: string, { name, spec }: NamedUsage, read?: StoredUsage): Promise<StoredUsage> {
    const { client } = this.runtime;
    const labels = { ...read?.metadata.labels, [labelsOf(client).usageMonth]: spec.month };
    const object = { metadata: { ...read?.metadata, name, namespace, labels }, spec };
    return read ? client.replace(SPARK_USAGE, object) : client.create(SPARK_USAGE, object);
  }
}
