// The Jobs of `setupJobs` and `keystoneUsers` share one set of names in each namespace, and may wait for each other.
import { refuse } from "../../operator/api/invalid-input";
import { namespaceOf } from "./entries";
import { keystoneNames } from "./keystone-user-schema";
import type { StackConfig } from "./schema";

export interface SetupEntry {
  readonly map: "setupJobs" | "keystoneUsers";
  /** The entry's key in `map`. */
  readonly entry: string;
  /** The name of the Job. */
  readonly name: string;
  readonly namespace: string;
}

export function setupKeysOf(config: StackConfig): Pick<SetupEntry, "map" | "entry">[] {
  return (["setupJobs", "keystoneUsers"] as const).flatMap((map) =>
    Object.keys(config[map]).map((entry) => ({ map, entry })),
  );
}

export function setupEntryOf(config: StackConfig, { map, entry }: Pick<SetupEntry, "map" | "entry">): SetupEntry {
  const name = map === "setupJobs" ? entry : keystoneNames(entry, config.keystoneUsers[entry]!).job;
  return { map, entry, name, namespace: namespaceOf(config, config[map][entry]) };
}

/** Returns the stack's set-up Jobs, each after the Jobs that it waits for. Throws InvalidInput on a cycle. */
export function setupEntriesOf(config: StackConfig): (SetupEntry & { readonly after: SetupEntry[] })[] {
  const entries = setupKeysOf(config).map((key) => setupEntryOf(config, key));
  const ordered = new Map<SetupEntry, SetupEntry[]>();
  const visit = (job: SetupEntry, path: SetupEntry[]): void => {
    if (ordered.has(job)) return;
    if (path.includes(job)) {
      const cycle = [...path.slice(path.indexOf(job)), job].map(({ name }) => name).join(" → ");
      refuse(`${job.map}.${job.entry}.waitFor.jobs`, undefined, `makes a cycle (${cycle}): remove one wait`);
    }
    const { jobs } = config[job.map][job.entry]!.waitFor;
    const after = entries.filter(({ name, namespace }) => namespace === job.namespace && jobs.includes(name));
    for (const earlier of after) visit(earlier, [...path, job]);
    ordered.set(job, after);
  };
  for (const job of entries) visit(job, []);
  return [...ordered].map(([job, after]) => ({ ...job, after }));
}
