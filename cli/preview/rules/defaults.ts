// The stack's defaults for jobs. The operator adds them at submission, so no job's own diff shows them.
import { isDeepStrictEqual } from "node:util";
import type { OperatorSettings } from "../../../operator/api/install/settings";
import { InvalidInput, orInvalid } from "../../../operator/api/invalid-input";
import type { Application } from "../../../operator/api/spark-application/kind";
import { parseSpec } from "../../../operator/api/spark-application/parse";
import { isTree } from "../../../operator/api/tree";
import { defaultLimits, withStackDefaults } from "../../../operator/core/application";
import { diffFields, valueAt } from "../plan/field-diff";
import { applicationSpecIn, keptEntries, type Entry, type SettingsChange } from "../plan/states";
import { code, listed } from "../text/markdown";
import { differs, onSettings } from "./rule";

/** Returns each value with its dotted path, because a job overrides a map of defaults key by key. */
function fieldsOf(value: unknown, path: readonly string[] = []): [string, unknown][] {
  if (isTree(value)) return Object.entries(value).flatMap(([key, child]) => fieldsOf(child, [...path, key]));
  return value === undefined ? [] : [[path.join("."), value]];
}

function describeDefault(jobs: string, field: string, value: unknown, former: unknown): string {
  const imageOf = (image: unknown): string =>
    image ? code(image as string) : jobs === "Jobs" ? "Apache's image" : "the stack's default";
  if (field === "image")
    return `${jobs} that name no image of their own get ${imageOf(value)} instead of ${imageOf(former)}, from their next start.`;
  if (field === "timeToLiveSeconds")
    return `${jobs} that set no ${code(field)} and finish from now on are ${value ? `deleted after ${value as number} s` : "no longer deleted by this default"}.`;
  // A job's own entries are added to these lists, so setting them does not exempt it.
  if (/^((driver|executor)\.)?(tolerations|env|volumeMounts)$|^volumes$|^deps\./.test(field))
    return `${jobs} get other ${code(field)} at their next start.`;
  return `${jobs} that do not set ${code(field)} change at their next start.`;
}

function describeLayers({ before, after }: SettingsChange): string[] {
  const both = [before.applicationDefaults, after.applicationDefaults];
  const describe = (jobs: string, ...path: string[]): string[] => {
    const [from, to] = both.map((defaults) => Object.fromEntries(fieldsOf(valueAt(defaults, ...path))));
    const fields = new Set(diffFields(from, to).map((change) => change.path[0]!));
    return [...fields].map((field) => describeDefault(jobs, field, to![field], from![field]));
  };
  // No job starts in a namespace that is no longer served.
  const isDropped = (name: string): boolean =>
    before.jobNamespaces.names.includes(name) &&
    !after.jobNamespaces.names.includes(name) &&
    !after.jobNamespaces.selector;
  const namespaces = new Set(both.flatMap((defaults) => Object.keys(defaults?.namespaces ?? {})));
  return [
    ...describe("Jobs", "all"),
    ...[...namespaces]
      .filter((name) => !isDropped(name))
      .flatMap((name) => describe(`Jobs in ${code(name)}`, "namespaces", name)),
  ];
}

/** Returns an entry's application, or its schedule's runs, without defaults. Throws InvalidInput if the spec is secret. */
export function applicationOf({ groupPrefix, namespace, name, after }: Entry): Application {
  return { groupPrefix, metadata: { name, namespace, uid: "" }, spec: parseSpec(applicationSpecIn(after.inputs)) };
}

function submitted(entry: Entry, settings: OperatorSettings): unknown {
  const result = orInvalid(() => {
    const own = applicationOf(entry);
    const { restartPolicy, ...spec } = withStackDefaults(own, settings).spec;
    return { ...defaultLimits(own, settings), ...restartPolicy, ...spec };
  });
  return result instanceof InvalidInput ? undefined : result;
}

export const applicationDefaults = onSettings((change, { preview }) => {
  const { before, after } = change;
  if (!differs(before.applicationDefaults, after.applicationDefaults) && !differs(before.common, after.common))
    return undefined;
  const entries = keptEntries(preview).filter(({ groupPrefix }) => groupPrefix === after.groupPrefix);
  const { changed = [], unknown = [] } = Object.groupBy(entries, (entry) => {
    const [from, to] = [before, after].map((settings) => submitted(entry, settings));
    if (!to) return "unknown";
    return isDeepStrictEqual(from, to) ? "same" : "changed";
  });
  const namesOf = (found: Entry[]): string => listed(found.map(({ namespace, name }) => `${namespace}/${name}`));
  const { jobs, schedules } = Object.groupBy(changed, ({ isSchedule }) => (isSchedule ? "schedules" : "jobs"));
  return [
    describeLayers(change),
    schedules && `The stack's schedules that change with the defaults, from their next run: ${namesOf(schedules)}.`,
    jobs && `The stack's jobs that change with the defaults, if they run again: ${namesOf(jobs)}.`,
    unknown.length > 0 && `These may change with the defaults too, but their specs are secret: ${namesOf(unknown)}.`,
  ];
});
